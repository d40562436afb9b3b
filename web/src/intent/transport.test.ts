import { describe, expect, test, vi } from "vitest";
import { after, clientOf, json, lost, ok, order, pass, problem, silence, stepUp } from "./testdata/server.ts";

const prompt = (answer) => vi.fn(() => new Promise((resolve) => setTimeout(resolve, 5000, answer)));
const codes = async (replies) => (await Promise.all(replies)).map((r) => (r.ok ? "ok" : r.problem.errorCode));

test("a request is abandoned at 65 s, and no sooner", async () => {
  const { intent, requests } = clientOf([silence]);
  void intent.submit(order);
  await pass(65_000 - 1);
  expect([intent.state.pending, requests[0].signal.aborted]).toEqual([true, false]);
  await pass(1);
  expect([intent.state.pending, requests[0].signal.aborted]).toEqual([false, true]);
});

describe("a GET", () => {
  test.each([
    ["gives up after three tries", lost, 3],
    ["does not repeat a refusal", problem(404, "NOT_FOUND"), 1],
    ["does not wait out a long Retry-After", json(503, {}, { "Retry-After": "60" }), 1],
  ])("%s", async (_, end, tries) => {
    const { get, requests } = clientOf([end, end, end, end]);
    const reply = get();
    await pass(3_600_000);
    expect([(await reply).ok, requests.length]).toEqual([false, tries]);
  });

  test("keeps to a short Retry-After", async () => {
    const { get, requests } = clientOf([json(503, {}, { "Retry-After": "5" }), ok]);
    void get();
    await pass(4999);
    expect(requests).toHaveLength(1);
    await pass(1);
    expect(requests).toHaveLength(2);
  });
});

describe("step-up", () => {
  test("parallel 403s share one prompt, and each replays its own request", async () => {
    const elevate = prompt(true);
    const { transport, parse, requests } = clientOf([stepUp, after(10, stepUp), after(9000, stepUp), ok, ok, ok], {
      elevate,
    });
    const replies = ["1", "2", "3"].map((body) => transport.send({ method: "POST", path: "/", body, parse }));
    await pass(9000);

    expect(await codes(replies)).toEqual(["ok", "ok", "ok"]);
    expect(requests.map((r) => r.body).join("")).toBe("123123");
    expect(elevate).toHaveBeenCalledOnce();
  });

  test("a second 403 is an error, and a later request gets a prompt of its own", async () => {
    const elevate = prompt(true);
    const { get } = clientOf([stepUp, stepUp, stepUp, ok], { elevate });
    const first = get();
    await pass(60_000);
    expect([await codes([first]), elevate.mock.calls.length]).toEqual([["STEP_UP_REQUIRED"], 1]);

    const later = get();
    await pass(60_000);
    expect([await codes([later]), elevate.mock.calls.length]).toEqual([["ok"], 2]);
  });

  test.each([
    ["declined", prompt(false)],
    ["broken", vi.fn(() => Promise.reject(new Error("bug")))],
  ])("a %s prompt replays nothing", async (_, elevate) => {
    const { get, requests } = clientOf([stepUp, after(9000, stepUp)], { elevate });
    const replies = [get(), get()];
    await pass(9000);
    expect(await codes(replies)).toEqual(["STEP_UP_CANCELLED", "STEP_UP_CANCELLED"]);
    expect([requests.length, elevate.mock.calls.length]).toEqual([2, 1]);
  });

  test("the header opens the prompt whatever the body is", async () => {
    const plain = () => new Response("Forbidden", { status: 403, headers: { "X-Auth-Level-Required": "2" } });
    const reply = clientOf([plain, ok], { elevate: async () => true }).get();
    expect(await codes([reply])).toEqual(["ok"]);
  });

  test("a 403 without the header opens no prompt", async () => {
    const elevate = prompt(true);
    await clientOf([problem(403, "ACCOUNT_CLOSED")], { elevate }).get();
    expect(elevate).not.toHaveBeenCalled();
  });
});

test("a lock's retryAfterSeconds is passed on", async () => {
  const reply = await clientOf([problem(429, "PIN_LOCKED", { retryAfterSeconds: 900 })]).get();
  expect(reply.problem.retryAfterSeconds).toBe(900);
});
