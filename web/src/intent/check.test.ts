import { expect, test } from "vitest";
import { after, clientOf, json, lost, order, page, pass, problem, refusing, row } from "./testdata/server.ts";

const closed = problem(403, "ACCOUNT_CLOSED");

/** A check on a send that was lost so long ago. */
async function checking(answers, age = 185_000) {
  const client = clientOf([lost, ...answers]);
  const stop = client.check.watch();
  await client.intent.submit(order);
  await pass(age);
  client.intent.requireVerify();
  await pass();
  return { ...client, stop };
}

test.each([
  ["an empty page", [page()], "absent"],
  ["another endpoint's row under the key", [page(row({ type: "deposit" }))], "absent"],
  ["the row, behind another endpoint's", [page(row({ type: "deposit" }), row())], "found"],
  ["an unfiltered page, whose rows carry no key", [page(row({ idempotencyKey: undefined }))], "failed"],
  ["a row under another key", [page(row({ idempotencyKey: "other" }))], "failed"],
  ["a row that is not completed", [page(row({ status: "pending" }))], "failed"],
  ["a row without an amount", [page(row({ amount: undefined }))], "failed"],
  ["something that is not a page", [json(200, {})], "failed"],
  ["a refusal", [problem(401, "UNAUTHENTICATED")], "failed"],
  ["a closed account, and the row on the other", [closed, page(row({ type: "move-in" }))], "found"],
  ["a closed account, and nothing on the other", [closed, page()], "absent"],
  ["two closed accounts", [closed, closed], "closed"],
])("a listing that answers with %s", async (_, answers, status) => {
  const { intent, check, requests } = await checking(answers);

  expect(check.state).toMatchObject({ status, canStartOver: status === "absent" });
  expect(intent.state.wentThrough).toBe(status === "found");
  expect(requests.at(-1).url).toContain(`accountId=A${answers.length}`);
});

test("an empty page that was asked for before the bound is not evidence, even if it arrives after", async () => {
  const { check } = await checking([after(2000, page()), after(2000, page(row()))], 184_000);
  const offers = [];
  check.subscribe(() => offers.push(check.state.canStartOver));
  await pass(5000);

  expect(check.state.status).toBe("found");
  expect(offers).not.toContain(true);
});

test("a check that failed asks again at the bound, and when told to", async () => {
  const { check } = await checking([json(500, {}), json(500, {}), page()], 0);
  await pass(185_000);
  expect(check.state).toMatchObject({ status: "failed", canStartOver: false });
  await check.ask();
  expect(check.state.canStartOver).toBe(true);
});

test("a slow answer does not replace a later one", async () => {
  const { check } = await checking([after(5000, page()), page(row())]);
  await check.ask();
  await pass(5000);
  expect(check.state.status).toBe("found");
});

test("a check that is stopped asks no more", async () => {
  const { stop, requests } = await checking([page()], 0);
  stop();
  await pass(3_600_000);
  expect(requests).toHaveLength(2);
});

test("a closed account met by a new mint can be left at once", async () => {
  const { intent, check, authorize } = clientOf([problem(403, "AUTHORIZATION_EXPIRED"), closed, closed]);
  check.watch();
  await intent.submit(order, { authorize });
  await intent.retry({ authorize: refusing("ACCOUNT_NOT_FOUND") });
  await pass();
  expect(check.state.status).toBe("closed");
  expect(check.startOver()).toBe(true);
});
