// @vitest-environment happy-dom
import { act, createElement, StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { expect, test, vi } from "vitest";
import { Intent, MovementCheck } from "./index.ts";
import { useIntent, useMovementCheck } from "./react.ts";
import { clientOf, lost, ok, page, pass, row } from "./testdata/server.ts";

const parseReceipt = (body) => body.id;
const deposit = { accountId: "A1", amount: 500 };

function depositFlow(transport, reloadBalances, render) {
  const intent = new Intent({ transport, path: "/deposits", parse: parseReceipt, invalidate: reloadBalances });
  const check = new MovementCheck(intent, {
    path: "/transactions",
    places: ({ accountId }) => [{ accountId, type: "deposit" }],
  });
  intent.subscribe(render);
  check.subscribe(render);
  return { intent, check, dispose: check.watch() };
}

function screenFor({ result, wentThrough, verifyRequired, pending, keyRetained }) {
  if (result || wentThrough) return "went through";
  if (verifyRequired) return "check"; // Show check.state, and offer check.startOver() if canStartOver.
  if (pending) return "sending";
  return keyRetained ? "retry" : "form"; // intent.retry(), or intent.submit(payload).
}

test("the manual's flow goes from form to check to went through", async () => {
  const { transport } = clientOf([lost, page(row({ type: "deposit" }))]);
  const screens = new Set();
  const reloadBalances = vi.fn();
  const { intent, dispose } = depositFlow(transport, reloadBalances, () => screens.add(screenFor(intent.state)));
  await intent.submit(deposit);
  intent.edited();
  await pass();
  dispose();

  expect([...screens]).toEqual(["sending", "retry", "check", "went through"]);
  expect(reloadBalances).toHaveBeenCalledOnce();
});

function Deposit({ transport, reloadBalances }) {
  const [state, intent] = useIntent({ transport, path: "/deposits", parse: parseReceipt, invalidate: reloadBalances });
  const [{ status }] = useMovementCheck(intent, {
    path: "/transactions",
    places: () => [{ accountId: "A1", type: "deposit" }],
  });
  const props = { onClick: () => intent.submit(deposit), onDoubleClick: () => intent.edited() };
  return createElement("button", { type: "button", ...props }, `${screenFor(state)}, ${status}`);
}

/** Its options depend on a prop. */
function DepositTo({ transport, accountId }) {
  const [state, intent] = useIntent({ transport, path: `/accounts/${accountId}/deposits`, parse: parseReceipt });
  useMovementCheck(intent, { path: "/transactions", places: () => [{ accountId, type: "deposit" }] });
  const props = { onClick: () => intent.submit({ amount: 500 }), onDoubleClick: () => intent.retry() };
  return createElement("button", { type: "button", ...props }, screenFor(state));
}

async function mount(ends, component = Deposit) {
  vi.stubGlobal("IS_REACT_ACT_ENVIRONMENT", true);
  const { transport, requests } = clientOf(ends);
  const host = document.createElement("div");
  const root = createRoot(host);
  const render = (props) =>
    act(async () => root.render(createElement(StrictMode, null, createElement(component, { transport, ...props }))));
  const fire = (type) =>
    act(async () => {
      host.firstChild.dispatchEvent(new MouseEvent(type, { bubbles: true }));
      await pass();
    });
  await render();
  return { host, root, requests, render, fire };
}

test("the hook keeps its key across renders, and calls the latest callback", async () => {
  const { host, requests, render, fire } = await mount([lost, ok]);
  await fire("click");
  expect(host.textContent).toBe("retry, idle");
  const latest = vi.fn();
  await render({ reloadBalances: latest });
  await fire("click");

  expect(host.textContent).toBe("went through, idle");
  expect(requests[1].key).toBe(requests[0].key);
  expect(latest).toHaveBeenCalledOnce();
});

test("the hook's check runs while its component is mounted", async () => {
  const { host, root, requests, fire } = await mount([lost, page()]);
  await fire("click");
  await fire("dblclick");
  expect(host.textContent).toBe("check, waiting");

  await act(async () => root.unmount());
  await pass(3_600_000);
  expect(requests).toHaveLength(2);
});

test("the hooks send to the account shown, and keep to it for the retry and the check", async () => {
  const { host, requests, render, fire } = await mount([lost, lost, page()], DepositTo);
  await render({ accountId: "A2" });
  await fire("click");
  await render({ accountId: "A3" });
  await fire("dblclick");
  await fire("click");

  expect(host.textContent).toBe("check");
  expect(requests.map((r) => r.url)).toEqual([
    "/accounts/A2/deposits",
    "/accounts/A2/deposits",
    `/transactions?accountId=A2&idempotencyKey=${requests[0].key}`,
  ]);
});
