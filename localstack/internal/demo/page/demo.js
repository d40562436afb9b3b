import { backend, listMail, listNotices, openSocket, reader, toggleRead } from "./api.js";
import { mailItem, noticeItem } from "./view.js";

// Hints only make the inbox prompt. The poll catches any that were lost.
const inboxPollMs = 30_000;
const mailPollMs = 1_000;
const reconnectMs = 2_000;

let pages = 1;
let refreshes = 0;
let shownMail = "";

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
function input(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * Runs a task, and shows its error until another succeeds.
 * @param {() => Promise<unknown>} task
 */
async function attempt(task) {
  try {
    await task();
    byId("error").hidden = true;
  } catch (error) {
    const unreachable = error instanceof TypeError;
    byId("error").textContent = unreachable ? "Belfry does not answer. Is belfry dev running?" : String(error);
    byId("error").hidden = false;
  }
}

async function refreshInbox() {
  const mine = ++refreshes;
  const page = await listNotices(pages);
  if (mine !== refreshes) {
    return; // A later request has newer news.
  }
  const focused = document.activeElement?.id;
  const items = page.items.map((notice) =>
    noticeItem(notice, () => attempt(() => toggleRead(notice).then(refreshInbox))),
  );
  byId("notices").replaceChildren(...items);
  byId("unread").textContent =
    `${page.unreadCountCapped ? `${Math.min(page.unreadCount, 99)}+` : page.unreadCount} unread`;
  byId("older").hidden = !page.nextCursor;
  if (focused) {
    document.getElementById(focused)?.focus({ preventScroll: true });
  }
}

async function refreshMail() {
  const { dir, items } = await listMail();
  byId("pickup").textContent = dir;
  // Drawing the same list again would close the message that is being read.
  const files = items.map((mail) => mail.file).join();
  if (files !== shownMail) {
    shownMail = files;
    byId("mail").replaceChildren(...items.map(mailItem));
  }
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

await attempt(() => Promise.all([refreshInbox(), refreshMail()]));
listen();
setInterval(() => attempt(refreshInbox), inboxPollMs);
setInterval(() => refreshMail().catch(console.warn), mailPollMs);
