import { describe, expect, test, vi } from "vitest";
import {
  after,
  clientOf,
  json,
  lost,
  ok,
  order,
  pass,
  problem,
  refusing,
  silence,
  stalledBody,
  stepUp,
  text,
} from "./testdata/server.ts";

const CALLER_ABORTS = Object.assign((request) => silence(request), { abort: true });

function fateOf({ keyRetained, verifyRequired, wentThrough, authorizationRefused }) {
  if (wentThrough) return "went through";
  if (verifyRequired) return keyRetained ? "inconsistent" : "verify";
  if (!keyRetained) return "drop";
  return authorizationRefused ? "reauthorise" : "keep";
}

// The last column is the fate of a key whose earlier send went unanswered, where that differs.
describe.each([
  ["a 2xx", ok, undefined, "drop"],
  ["a replayed 2xx", json(201, { id: "TX-1" }, { "Idempotency-Replayed": "true" }), undefined, "drop"],
  ["a business 422", problem(422, "INSUFFICIENT_FUNDS"), "INSUFFICIENT_FUNDS", "drop"],
  ["a business 404", problem(404, "ACCOUNT_NOT_FOUND"), "ACCOUNT_NOT_FOUND", "drop"],
  ["a business 409", problem(409, "PIN_NOT_SET"), "PIN_NOT_SET", "drop"],
  ["a wrong PIN", problem(401, "INVALID_PIN"), "INVALID_PIN", "drop"],
  ["a locked PIN", problem(429, "PIN_LOCKED"), "PIN_LOCKED", "drop"],
  ["a reused key", problem(422, "IDEMPOTENCY_KEY_REUSE"), "IDEMPOTENCY_KEY_REUSE", "drop"],
  ["a missing key", problem(400, "IDEMPOTENCY_KEY_MISSING"), "IDEMPOTENCY_KEY_MISSING", "drop"],
  ["an invalid key", problem(400, "IDEMPOTENCY_KEY_INVALID"), "IDEMPOTENCY_KEY_INVALID", "drop"],
  ["IN_FLIGHT", problem(409, "IDEMPOTENCY_IN_FLIGHT"), "IDEMPOTENCY_IN_FLIGHT", "keep"],
  ["IN_FLIGHT under another status", problem(425, "IDEMPOTENCY_IN_FLIGHT"), "IDEMPOTENCY_IN_FLIGHT", "keep"],
  ["a lost connection", lost, "NETWORK", "keep"],
  ["65 s of silence", silence, "NETWORK", "keep"],
  ["a body that stalls", stalledBody, "NETWORK", "keep"],
  ["a 2xx that is not JSON", text(200, "<html>"), "PARSE", "keep"],
  ["a 4xx that is not JSON", text(400, "<html>"), "PARSE", "keep"],
  ["a 409 that is not JSON", text(409, "<html>"), "PARSE", "keep"],
  ["a 5xx that is not JSON", text(502, "<html>"), "PARSE", "keep"],
  ["a 500", problem(500, "INTERNAL_ERROR"), "INTERNAL_ERROR", "keep"],
  ["a 503", problem(503, "SERVICE_UNAVAILABLE"), "SERVICE_UNAVAILABLE", "keep"],
  ["a 5xx with no code", text(504, ""), "HTTP_504", "keep"],
  ["a 3xx", text(300, ""), "HTTP_300", "keep"],
  ["an expired authorisation", problem(401, "AUTHORIZATION_EXPIRED"), "AUTHORIZATION_EXPIRED", "reauthorise"],
  ["an invalid authorisation", problem(403, "AUTHORIZATION_INVALID"), "AUTHORIZATION_INVALID", "reauthorise"],
  ["RESULT_UNKNOWN", problem(409, "IDEMPOTENCY_RESULT_UNKNOWN"), "IDEMPOTENCY_RESULT_UNKNOWN", "verify"],
  [
    "a vague applied",
    problem(409, "IDEMPOTENCY_RESULT_UNKNOWN", { applied: "no" }),
    "IDEMPOTENCY_RESULT_UNKNOWN",
    "verify",
  ],
  [
    "applied: true",
    problem(409, "IDEMPOTENCY_RESULT_UNKNOWN", { applied: true }),
    "IDEMPOTENCY_RESULT_UNKNOWN",
    "went through",
  ],
  ["a 409 with no code", json(409, { message: "Conflict" }), "HTTP_409", "verify"],
  ["a 409 with no body", text(409, ""), "HTTP_409", "verify"],
  ["a 2xx that fails its schema", json(200, {}), "SCHEMA", "verify"],
  ["an abort by the caller", CALLER_ABORTS, "ABORTED", "verify"],
  ["an expired session", problem(401, "UNAUTHENTICATED"), "UNAUTHENTICATED", "drop", "keep"],
  ["a session that ends under another code", problem(401, "SESSION_REVOKED"), "SESSION_REVOKED", "drop", "keep"],
  ["a rate limit with a code", problem(429, "RATE_LIMITED"), "RATE_LIMITED", "drop", "keep"],
  ["a request that timed out on its way", problem(408, "REQUEST_TIMEOUT"), "REQUEST_TIMEOUT", "drop", "keep"],
  ["a gateway's 429", json(429, { message: "Too Many Requests" }), "HTTP_429", "drop", "keep"],
  ["a step-up that nobody answers", stepUp, "STEP_UP_REQUIRED", "drop", "keep"],
])("a send that ends in %s", (_, end, errorCode, fate, fateInDoubt = fate) => {
  test.each([
    [`as the first: ${fate}`, [], fate],
    [`after a lost one: ${fateInDoubt}`, [lost], fateInDoubt],
  ])("%s", async (_, before, expected) => {
    const { intent, requests, invalidate, authorize } = clientOf([...before, end, ok]);
    if (before.length > 0) await intent.submit(order, { authorize });
    const caller = new AbortController();
    void intent.submit(order, { authorize, signal: caller.signal });
    await pass();
    if (end.abort) caller.abort();
    await pass(65_000);

    expect(fateOf(intent.state)).toBe(expected);
    expect(intent.state.problem?.errorCode).toBe(errorCode);
    const latched = expected === "verify" || expected === "went through";
    expect(invalidate).toHaveBeenCalledTimes(latched || !errorCode ? 1 : 0);

    // What the next submit puts on the wire is what counts.
    await intent.submit(order, { authorize });
    const next = requests[before.length + 1];
    if (latched) expect(next).toBeUndefined();
    else expect(next.key === requests[0].key).toBe(expected !== "drop");
    expect(next?.headers["Payment-Authorization"]).toBe(
      latched ? undefined : expected === "keep" ? "auth-1" : "auth-2",
    );
  });
});

describe("the key", () => {
  test("is minted by the first send, and once for a double click", async () => {
    const mint = vi.spyOn(crypto, "randomUUID");
    const { intent, requests, authorize } = clientOf([after(1000, ok)]);
    intent.edited();
    await intent.retry();
    await intent.submit(order, { authorize: refusing("PIN_LOCKED") });
    expect(mint).not.toHaveBeenCalled();

    void intent.submit(order, { authorize });
    void intent.submit(order, { authorize });
    await pass();
    expect(intent.state).toMatchObject({ pending: true, keyRetained: true });
    await pass(1000);
    expect([mint.mock.calls.length, authorize.mock.calls.length, requests.length]).toEqual([1, 1, 1]);
  });

  test("cannot be reset while it is held", async () => {
    const { intent } = clientOf([lost]);
    await intent.submit(order);
    await pass(3_600_000);
    expect(intent.resetIntent()).toBe(false);
    expect(intent.state.keyRetained).toBe(true);
  });

  test("is not sent again once the server may have forgotten it", async () => {
    const { intent, requests } = clientOf([lost]);
    await intent.submit(order);
    vi.setSystemTime(Date.now() + 23 * 3_600_000); // The device slept.
    await intent.retry();
    expect([fateOf(intent.state), requests.length]).toEqual(["verify", 1]);
  });

  test("is not replayed by a step-up whose prompt stayed open until then", async () => {
    const elevate = () => new Promise((resolve) => setTimeout(resolve, 24 * 3_600_000, true));
    const { intent, requests } = clientOf([lost, stepUp, ok], { elevate });
    await intent.submit(order);
    void intent.retry();
    await pass(24 * 3_600_000);
    expect([fateOf(intent.state), requests.length]).toEqual(["verify", 2]);
  });

  test("settles 3 min 5 s after a step-up's replay, however long the prompt took", async () => {
    const elevate = () => new Promise((resolve) => setTimeout(resolve, 600_000, true));
    const { intent } = clientOf([stepUp, text(409, "")], { elevate });
    void intent.submit(order);
    await pass(600_000 + 185_000 - 1);
    expect(intent.resetIntent()).toBe(false);
    await pass(1);
    expect(intent.resetIntent()).toBe(true);
  });
});

describe("an edit", () => {
  test("with no key held clears the last refusal", async () => {
    const { intent } = clientOf([problem(422, "INSUFFICIENT_FUNDS")]);
    await intent.submit(order);
    intent.edited();
    expect(intent.state).toMatchObject({ problem: undefined, verifyRequired: false });
  });

  test("that the form forgot to report is noticed by submit", async () => {
    const { intent, requests } = clientOf([lost]);
    await intent.submit(order);
    await intent.submit({ ...order, amount: 5 });
    expect([fateOf(intent.state), requests.length]).toEqual(["verify", 1]);
    expect(intent.doubt.payload).toEqual(order);
  });

  test.each([
    [ok, "drop"],
    [problem(422, "INSUFFICIENT_FUNDS"), "drop"],
    [lost, "verify"],
  ])("during a send waits for its end (%#)", async (end, fate) => {
    const { intent } = clientOf([after(1000, end)]);
    void intent.submit(order);
    intent.edited();
    expect(intent.state.keyRetained).toBe(true);
    await pass(1000);
    expect(fateOf(intent.state)).toBe(fate);
  });

  test("during a mint stops the old payload from going out", async () => {
    const { intent, requests, authorize } = clientOf([]);
    const submitted = intent.submit(order, { authorize });
    intent.edited();
    await submitted;
    expect([fateOf(intent.state), intent.state.pending, requests.length]).toEqual(["drop", false, 0]);
  });
});

describe("under a key whose authorisation was refused", () => {
  const expired = problem(403, "AUTHORIZATION_EXPIRED");

  test.each([
    ["INVALID_PIN", "reauthorise"],
    ["NETWORK", "reauthorise"],
    ["ACCOUNT_NOT_FOUND", "verify"],
  ])("a mint that ends in %s means %s", async (errorCode, fate) => {
    const { intent, authorize } = clientOf([expired]);
    await intent.submit(order, { authorize });
    await intent.retry({ authorize: refusing(errorCode) });
    expect([fateOf(intent.state), intent.state.problem.errorCode]).toEqual([fate, errorCode]);
  });

  test("a mint that throws leaves the key as it was", async () => {
    const { intent, authorize } = clientOf([expired]);
    await intent.submit(order, { authorize });
    await expect(intent.retry({ authorize: () => Promise.reject(new Error("bug")) })).rejects.toThrow("bug");
    expect([fateOf(intent.state), intent.state.pending]).toEqual(["reauthorise", false]);
  });

  test("a second authorisation that goes unanswered brings the wait back", async () => {
    const { intent, authorize } = clientOf([expired, lost]);
    await intent.submit(order, { authorize });
    await intent.retry({ authorize });
    intent.edited();
    expect(intent.resetIntent()).toBe(false);
  });

  test("a send that carried none must still be waited for", async () => {
    const { intent, authorize } = clientOf([lost, expired]);
    await intent.submit(order);
    await intent.retry({ authorize });
    intent.edited();
    expect(intent.resetIntent()).toBe(false);
  });
});
