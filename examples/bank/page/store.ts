import { type ApiProblem, type Reply, Transport } from "@belfry-notify/web/intent";
import { type Account, type Customer, type Entry, get, type Letter, type Me } from "./api.ts";
import { redraw } from "./screen.ts";
import { enter, fetchInSession } from "./session.ts";
import { askForPin } from "./stepup.ts";

/** What the bank last said. Nothing here is worked out on the page: a balance changes only by being read again. */
interface Store {
  customers: Customer[];
  me?: Me;
  account?: Account;
  entries: Entry[];
  mail: Letter[];
  /** The selected account's full number, once revealed. */
  number?: string;
  problem?: ApiProblem;
}

export const store: Store = { customers: [], entries: [], mail: [] };

export const transport: Transport = new Transport({
  baseUrl: "/bank/api",
  fetch: fetchInSession,
  elevate: () => askForPin(transport),
  // There is no password to ask for. Coming back as the same customer keeps a retained key good.
  onSessionExpired: () => void (store.me && enter(transport, { customerId: store.me.id })),
});

let latestRefresh = 0;

/** Returns the value, or puts the problem on the page. */
export function accept<Value>(reply: Reply<Value>): Value | undefined {
  store.problem = reply.ok ? undefined : reply.problem;
  redraw();
  return reply.ok ? reply.value : undefined;
}

export async function refresh(accountId = store.account?.id): Promise<void> {
  const turn = ++latestRefresh;
  const me = accept(await get<Me>(transport, "/me"));
  if (!me) return;
  const account = me.accounts.find((a) => a.id === accountId) ?? me.accounts.find((a) => a.open);
  const page = account?.open
    ? accept(await get<{ items: Entry[] }>(transport, `/transactions?accountId=${account.id}`))
    : { items: [] };
  if (!page || turn !== latestRefresh) return;
  if (account?.id !== store.account?.id) store.number = undefined;
  Object.assign(store, { me, account, entries: page.items });
  redraw();
}

export async function readMail(): Promise<void> {
  const reader = store.me?.id;
  const reply = await get<{ items: Letter[] }>(transport, "/mail");
  if (reply.ok && reader === store.me?.id) store.mail = reply.value.items;
  redraw();
}

export async function signIn(customerId: string): Promise<void> {
  if (!accept(await enter(transport, { customerId }))) return;
  history.replaceState(null, "", `#${customerId}`);
  store.mail = [];
  await refresh();
  await readMail();
}

export async function start(): Promise<void> {
  const page = accept(await get<{ items: Customer[] }>(transport, "/customers"));
  if (!page) return;
  store.customers = page.items;
  await signIn((page.items.find((c) => `#${c.id}` === location.hash) ?? page.items[0]).id);
}
