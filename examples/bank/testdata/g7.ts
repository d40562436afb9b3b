// The customers of TestG7NoIntentMovesMoneyTwice. Each does only what the page would let them.
import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { Intent, MovementCheck, Transport } from "@belfry-notify/web/intent";
import { authorize, get, parseReceipt, placesOf, post } from "../page/api.ts";

const { BANK_URL, SEED, INTENTS } = process.env;
const PIN = "246810";
const AT_ONCE = 12;
const FAULTS = [
  ...["lost request", "lost reply", "lost reply", "silence", "502", "504", "outage"],
  ...["death", "death", "death", "late commit", "stalled commit", "commit unanswered"],
];

const seen = {};
function count(what) {
  seen[what] = (seen[what] ?? 0) + 1;
}

// Time moves only when no request is out, and then to the next timer.
let time = 0;
let requestsOut = 0;
const timers = new Set();
const clock = {
  now: () => time,
  after(delay, task) {
    const timer = { at: time + Math.max(0, delay), task };
    timers.add(timer);
    return () => timers.delete(timer);
  },
};
const wait = (delay) => new Promise((resolve) => clock.after(delay, resolve));

let onQuiet = () => {};
async function keepTime(work) {
  let done = false;
  void work.finally(() => {
    done = true;
  });
  for (await setImmediate(); !done; await setImmediate()) {
    if (requestsOut > 0) {
      await new Promise((resolve) => {
        onQuiet = resolve;
      });
      continue;
    }
    assert(timers.size > 0, "a customer waits for something that will never happen");
    time = Math.min(...[...timers].map((timer) => timer.at));
    for (const timer of timers) if (timer.at <= time && timers.delete(timer)) timer.task();
  }
  return work;
}

/** Each intent has its own sequence, so that the seed fixes its story whatever the others do. */
function dice(stream) {
  let state = Math.imul(Number(SEED), 0x9e3779b1) ^ Math.imul(stream + 1, 0x85ebca6b);
  const below = (n) => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) % n;
  };
  return { below, pick: (choices) => choices[below(choices.length)] };
}

function transportFor(customer, random) {
  async function hostileFetch(url, init) {
    const headers = { ...init.headers, Authorization: `Bearer ${customer.token}`, "Test-Time": time };
    const paying = "Idempotency-Key" in headers;
    if (random && random.below(100) < (paying ? 50 : 5)) {
      Object.assign(headers, { "Test-Fault": random.pick(FAULTS), "Test-Calls": random.below(7) });
    }
    let response: Response;
    requestsOut++;
    try {
      const answer = await fetch(url, { ...init, headers });
      const text = await answer.text();
      response = Object.assign(answer, { text: async () => text });
    } finally {
      if (--requestsOut === 0) onQuiet();
    }
    if (headers["Test-Fault"] === "silence") {
      await new Promise((_, reject) => init.signal.addEventListener("abort", reject));
    }
    if (response.headers.has("Idempotency-Replayed")) count("replayed");
    return response;
  }
  return new Transport({ baseUrl: `${BANK_URL}/bank/api`, fetch: hostileFetch, clock });
}

async function enrol(customer) {
  const transport = transportFor(customer);
  customer.token = (await post(transport, "/session", { customerId: customer.id })).value.token;
  const pin = new Intent({ transport, path: "/pin", parse: () => true });
  await pin.submit({ pin: PIN });
  assert(pin.state.result, pin.state.problem?.detail);
  Object.assign(customer, (await get(transport, "/me")).value);
}

async function pay(number, customers) {
  const random = dice(number);
  const customer = random.pick(customers);
  const kind = random.pick(["deposit", "withdrawal", "transfer", "move"]);
  const from = random.below(2);
  const to = {
    transfer: random.pick(customer.payees).number,
    move: customer.accounts[1 - from].id,
  }[kind];
  const amount = kind !== "deposit" && random.below(20) === 0 ? 900_000_00 : 1 + random.below(10_00);
  const order = { accountId: customer.accounts[from].id, to, amount, note: `intent ${number}` };

  const transport = transportFor(customer, random);
  const intent = new Intent({ transport, path: `/${kind}s`, parse: parseReceipt });
  const check = new MovementCheck(intent, { path: "/transactions", places: (sent) => placesOf(kind, sent) });
  const options = kind === "deposit" ? {} : { authorize: () => authorize(transport, kind, order, PIN) };
  const stopChecking = check.watch();
  const paid = await persevere(intent, check, random, () => intent.submit(order, options));
  stopChecking();
  return { note: order.note, kind, amount, paid };
}

/** Goes on until the payment is known to be made, or refused. */
async function persevere(intent, check, random, submit) {
  let waited = false;
  for (let steps = 0; steps < 200; steps++) {
    const { result, wentThrough, verifyRequired, keyRetained, problem } = intent.state;
    if (result) return true;
    if (wentThrough) {
      count(problem?.applied ? "applied" : waited ? "found after waiting" : "found");
      return true;
    }
    if (verifyRequired) {
      await wait(20_000);
      waited ||= check.state.status === "waiting";
      // Impatient: they reach for a new key at every chance, and rely on being refused.
      if (check.startOver()) count("started over");
      else if (check.state.status === "failed") await check.ask();
    } else if (problem?.errorCode === "INSUFFICIENT_FUNDS") {
      return false;
    } else if (keyRetained && random.below(4) === 0) {
      intent.edited();
    } else {
      if (keyRetained) await wait(random.pick([0, 10_000, 60_000, 130_000]));
      await submit();
      if (intent.state.problem) count(intent.state.problem.errorCode);
    }
  }
  assert.fail(`an intent never ended: ${JSON.stringify(intent.state)}`);
}

async function run() {
  const customers = (await get(transportFor({}), "/customers")).value.items;
  await Promise.all(customers.map(enrol));
  const lane = async (_, first) => {
    const made = [];
    for (let number = first; number < Number(INTENTS); number += AT_ONCE) made.push(await pay(number, customers));
    return made;
  };
  return (await Promise.all(Array.from({ length: AT_ONCE }, lane))).flat();
}

console.log(JSON.stringify({ intents: await keepTime(run()), seen }));
