import { backend, listMail, listNotices, openSocket, reader, toggleRead } from "./api.js";
import { mailItem, noticeItem } from "./view.js";

// Hints only make the inbox prompt. The poll catches any that were lost.
const inboxPollMs = 30_000;
const mailPollMs = 1_000;
const reconnectMs = 2_000;

let pages = 1;
let refreshes = 0;
/** @type {(() => Promise<unknown>) | undefined} */
let failedTask;
/** @type {Map<string, string>} */
const shown = new Map();

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
function input(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * Runs a task, and shows its error. A refresh clears only its own, since nobody asked for it.
 * @param {() => Promise<unknown>} task
 */
async function attempt(task) {
  try {
    await task();
    if (task !== refreshInbox || task === failedTask) {
      byId("error").hidden = true;
    }
  } catch (error) {
    failedTask = task;
    const unreachable = error instanceof TypeError;
    byId("error").textContent = unreachable
      ? "Belfry does not answer. Is belfry dev running?"
      : /** @type {Error} */ (error).message;
    byId("error").hidden = false;
  }
}

/**
 * Draws a list if it has changed. Drawing it again would swallow a click, and close an open message.
 * @template Item
 * @param {string} id
 * @param {Item[]} items
 * @param {(item: Item, position: number) => HTMLElement} draw
 */
function showList(id, items, draw) {
  const content = JSON.stringify(items);
  if (content !== shown.get(id)) {
    const focused = document.activeElement?.id ?? "";
    shown.set(id, content);
    byId(id).replaceChildren(...items.map(draw));
    document.getElementById(focused)?.focus({ preventScroll: true });
  }
}

async function refreshInbox() {
  const mine = ++refreshes;
  const page = await listNotices(pages);
  if (mine !== refreshes) {
    return; // A later request has newer news.
  }
  showList("notices", page.items, (notice) =>
    noticeItem(notice, () => attempt(() => toggleRead(notice).then(refreshInbox))),
  );
  const count = page.unreadCountCapped ? `${Math.min(page.unreadCount, 99)}+` : page.unreadCount;
  byId("unread").textContent = `${count} unread`;
  byId("older").hidden = !page.nextCursor;
}

async function refreshMail() {
  const { dir, items } = await listMail();
  byId("pickup").textContent = dir;
  showList("mail", items, mailItem);
}

/** @param {boolean} connected */
function showLive(connected) {
  byId("live").textContent = connected ? "● Live" : "Reconnecting";
  byId("live").classList.toggle("connected", connected);
}

async function listen() {
  const retry = () => {
    showLive(false);
    setTimeout(listen, reconnectMs);
  };
  try {
    const socket = await openSocket();
    socket.onopen = () => attempt(refreshInbox).then(() => showLive(socket.readyState === WebSocket.OPEN));
    socket.onmessage = () => attempt(refreshInbox);
    socket.onclose = retry;
  } catch {
    retry();
  }
}

input("reader").value = reader;
byId("comment").onsubmit = (event) => {
  event.preventDefault();
  attempt(() => backend("comment", input("text").value));
};
byId("pin-change").onclick = () => attempt(() => backend("pin-change"));
byId("older").onclick = () => {
  pages++;
  attempt(refreshInbox);
};

await attempt(refreshInbox);
listen();
setInterval(() => attempt(refreshInbox), inboxPollMs);
setInterval(() => refreshMail().catch(console.warn), mailPollMs);
await refreshMail();
