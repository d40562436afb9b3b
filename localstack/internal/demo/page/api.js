/**
 * @typedef {object} Block
 * @property {string} type
 * @property {string} [label]
 * @property {string} [text]
 * @property {string} [value]
 * @property {string} [author]
 * @property {string} [before]
 * @property {string} [after]
 * @property {string} [html]
 * @property {{label: string, value: string}[]} [items]
 *
 * @typedef {object} View
 * @property {string} label
 * @property {string} headline
 * @property {string} [keyFact]
 * @property {Block[]} [blocks]
 * @property {{type: string, label: string, target?: string}[]} [actions]
 * @property {{state: string}} [workflow]
 * @property {{id: string, name: string}} [scope]
 *
 * @typedef {{id: string, createdAt: string, readAt: string | null, view: View}} Notice
 * @typedef {{items: Notice[], nextCursor: string | null, unreadCount: number, unreadCountCapped: boolean}} Page
 * @typedef {{file: string, date: string, to: string, subject: string, text: string}} Mail
 */

export const reader = new URLSearchParams(location.search).get("reader") || "ada";

let token = "";

/**
 * @param {Response} response
 * @returns {Promise<unknown>}
 */
async function answer(response) {
  const body = await response.json().catch(() => undefined);
  if (!response.ok) {
    throw new Error(body?.detail ?? `The server answered ${response.status}.`);
  }
  return body;
}

/**
 * Asks the demo's backend to do what an app's server would.
 * @param {"token" | "comment" | "pin-change"} action
 * @param {string} [text]
 */
export async function backend(action, text) {
  const body = JSON.stringify({ reader, text });
  return answer(await fetch(`/_demo/${action}`, { method: "POST", body }));
}

/**
 * Calls Belfry as the reader, with a new token if the last one has expired.
 * @param {string} method
 * @param {string} path
 */
async function inbox(method, path) {
  const send = () => fetch(`/v1/inbox${path}`, { method, headers: { Authorization: `Bearer ${token}` } });
  const response = token ? await send() : undefined;
  if (response && response.status !== 401) {
    return answer(response);
  }
  ({ token } = /** @type {{token: string}} */ (await backend("token")));
  return answer(await send());
}

/**
 * Reads the newest pages of the inbox as one.
 * @param {number} pages
 * @param {string} [cursor]
 * @returns {Promise<Page>}
 */
export async function listNotices(pages, cursor) {
  const page = /** @type {Page} */ (await inbox("GET", cursor ? `?${new URLSearchParams({ cursor })}` : ""));
  if (pages === 1 || !page.nextCursor) {
    return page;
  }
  const older = await listNotices(pages - 1, page.nextCursor);
  return { ...page, items: [...page.items, ...older.items], nextCursor: older.nextCursor };
}

/** @param {Notice} notice */
export function toggleRead(notice) {
  return inbox(notice.readAt ? "DELETE" : "PUT", `/${encodeURIComponent(notice.id)}/read`);
}

/** Opens a socket. Its address holds a ticket that works once. */
export async function openSocket() {
  const { url } = /** @type {{url: string}} */ (await inbox("POST", "/live"));
  return new WebSocket(url);
}

export async function listMail() {
  return /** @type {{dir: string, items: Mail[]}} */ (await answer(await fetch("/_demo/mail")));
}
