import { describe, expect, test } from "vitest";
import { clientOf, lost, ok, order, page, pass, problem, refusing, row, stepUp } from "./testdata/server.ts";

describe("the seven behaviours", () => {
  test("1. the same key survives a 503 and a Retry; a new key appears only after a 422 and an edit", async () => {
    const { intent, requests } = clientOf([
      problem(503, "SERVICE_UNAVAILABLE"),
      problem(422, "INSUFFICIENT_FUNDS"),
      ok,
    ]);
    await intent.submit(order);
    await intent.retry();
    intent.edited();
    await intent.submit({ ...order, amount: 5 });

    const [first, retried, edited] = requests;
    expect([retried.key, retried.body]).toEqual([first.key, first.body]);
    expect(edited.key).not.toBe(first.key);
    expect(intent.state.result).toBe("TX-1");
  });

  test("2. GET retries on 503; POST never does", async () => {
    const outage = problem(503, "SERVICE_UNAVAILABLE");
    const reading = clientOf([outage, outage, ok]);
    const writing = clientOf([outage, ok]);
    const read = reading.get();
    void writing.intent.submit(order);
    await pass(3_600_000);

    expect(await read).toEqual({ ok: true, value: "TX-1" });
    expect(writing.requests).toHaveLength(1);
  });

  test("3. a problem's traceId reaches the UI in a normalised ApiProblem", async () => {
    const errors = [{ field: "amount", message: "is too large" }];
    const { intent } = clientOf([problem(422, "INVALID_FIELD", { traceId: "T1", errors, stack: "private" })]);
    await intent.submit(order);

    expect(intent.state.problem).toEqual({
      status: 422,
      errorCode: "INVALID_FIELD",
      detail: "Because.",
      traceId: "T1",
      errors,
    });
  });

  test("4. a step-up replay carries a byte-identical body and the same key", async () => {
    const payload = { z: 1, a: "Zoë" };
    const elevate = async () => {
      payload.z = 2;
      return true;
    };
    const { intent, requests } = clientOf([stepUp, ok], { elevate });
    await intent.submit(payload);

    expect(requests.map((r) => r.body)).toEqual(['{"z":1,"a":"Zoë"}', '{"z":1,"a":"Zoë"}']);
    expect(requests[1].headers).toEqual(requests[0].headers);
    expect(requests[1].key).toMatch(/^[0-9a-f-]{36}$/);
  });

  test("5. a withdrawal with a wrong PIN does not expire the session, and drops the key", async () => {
    const { intent, requests, onSessionExpired } = clientOf([
      problem(401, "INVALID_PIN"),
      problem(401, "UNAUTHENTICATED"),
    ]);
    await intent.submit(order, { authorize: refusing("INVALID_PIN") });
    expect(intent.state).toMatchObject({ keyRetained: false, problem: { errorCode: "INVALID_PIN" } });
    await intent.submit(order);
    expect(intent.state.keyRetained).toBe(false);
    expect(onSessionExpired).not.toHaveBeenCalled();

    await intent.submit(order);
    expect(requests[1].key).not.toBe(requests[0].key);
    expect(onSessionExpired).toHaveBeenCalledOnce();
  });

  test("6. IN_FLIGHT keeps the key; RESULT_UNKNOWN forces the check before any new key can exist", async () => {
    const { intent, requests } = clientOf([
      problem(409, "IDEMPOTENCY_IN_FLIGHT"),
      problem(409, "IDEMPOTENCY_RESULT_UNKNOWN"),
      ok,
    ]);
    await intent.submit(order);
    await intent.retry();
    expect(requests[1].key).toBe(requests[0].key);

    await pass(3_600_000);
    intent.edited();
    await intent.retry();
    await intent.submit(order);
    expect(requests).toHaveLength(2);

    expect(intent.resetIntent()).toBe(true);
    await intent.submit(order);
    expect(requests[2].key).not.toBe(requests[0].key);
  });

  test("6. with applied: true no new key can exist at all", async () => {
    const { intent, check, requests } = clientOf([
      problem(409, "IDEMPOTENCY_RESULT_UNKNOWN", { applied: true }),
      page(),
      page(),
    ]);
    check.watch();
    await intent.submit(order);
    await pass(3_600_000);

    expect(intent.state).toMatchObject({ wentThrough: true, verifyRequired: true });
    expect([intent.resetIntent(), check.startOver()]).toEqual([false, false]);
    intent.edited();
    await intent.submit({ ...order, amount: 5 });
    expect(requests.filter((r) => r.method === "POST")).toHaveLength(1);
  });

  test("7. the check asks by the key and account sent; a movement found went through; the lookup holds no key", async () => {
    const { intent, check, requests, invalidate } = clientOf([lost, page(row())]);
    check.watch();
    await intent.submit(order);
    intent.edited();
    await pass(3_600_000);

    expect(requests[1].url).toBe(`/transactions?accountId=A1&idempotencyKey=${requests[0].key}`);
    expect(check.state.movement).toEqual({ id: "TX-1", amount: -500, createdAt: "2040-03-01T09:00:00Z" });
    expect(intent.state.wentThrough).toBe(true);
    expect(intent.resetIntent()).toBe(false);
    expect(invalidate).toHaveBeenCalledOnce();
    expect(JSON.stringify([check.state, intent.state])).not.toContain(requests[0].key);
  });

  test("7. a new key is offered only 3 min 5 s after the latest send began", async () => {
    const { intent, check, requests } = clientOf([lost, lost, page(), page(), ok]);
    check.watch();
    await intent.submit(order);
    await pass(60_000);
    await intent.retry();
    await pass(30_000);
    intent.edited();

    await pass(155_000 - 1);
    expect(check.state).toMatchObject({ status: "waiting", canStartOver: false });
    expect([check.startOver(), intent.resetIntent()]).toEqual([false, false]);
    await pass(1);
    expect(check.state).toMatchObject({ status: "absent", canStartOver: true });

    expect(check.startOver()).toBe(true);
    expect(check.state.status).toBe("idle");
    await intent.submit(order);
    expect(requests[4].key).not.toBe(requests[0].key);
  });

  test("7. a new key is offered at once when every authorisation presented was refused", async () => {
    const { intent, check, authorize } = clientOf([lost, problem(403, "AUTHORIZATION_EXPIRED"), page()]);
    check.watch();
    await intent.submit(order, { authorize });
    await intent.retry({ authorize });
    intent.edited();
    await pass();

    expect(check.state.canStartOver).toBe(true);
  });
});
