import { afterEach, beforeEach, vi } from "vitest";
import { Intent, MovementCheck, Transport } from "../index.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

export const pass = (ms = 0) => vi.advanceTimersByTimeAsync(ms);

// Each of these is one way for a request to end.
export const json = (status, body, headers?) => () => Response.json(body, { status, headers });
export const text = (status, body) => () => new Response(body, { status });
export const problem = (status, errorCode, rest = {}) => json(status, { errorCode, detail: "Because.", ...rest });
export const ok = json(200, { id: "TX-1" });
export const stepUp = json(403, {}, { "X-Auth-Level-Required": "2" });
export const lost = () => Promise.reject(new TypeError("Failed to fetch"));
export const silence = ({ signal }) => new Promise((_, reject) => signal.addEventListener("abort", reject));
export const stalledBody = ({ signal }) =>
  new Response(new ReadableStream({ start: (body) => signal.addEventListener("abort", () => body.error()) }));
export const after = (ms, end) => (request) =>
  new Promise((resolve) => setTimeout(resolve, ms)).then(() => end(request));
export const page =
  (...rows) =>
  (request) =>
    Response.json({ items: rows.map((row) => row(request)) });

/** A row of the listing that carries the key asked for, unless told otherwise. */
export const row =
  (change = {}) =>
  ({ url }) => ({
    ...{ id: "TX-1", amount: -500, createdAt: "2040-03-01T09:00:00Z", type: "move-out", status: "completed" },
    idempotencyKey: new URL(url, "http://localhost").searchParams.get("idempotencyKey"),
    ...change,
  });

export const order = { from: "A1", to: "A2", amount: 500 };

/** A client whose requests end in the ways given, in order. */
export function clientOf(ends, options = {}) {
  const requests = [];
  const onSessionExpired = vi.fn();
  const invalidate = vi.fn();
  async function fetch(url, init) {
    const request = { url, ...init, key: init.headers["Idempotency-Key"] };
    requests.push(request);
    return ends[requests.length - 1](request);
  }
  const transport = new Transport({ fetch, onSessionExpired, ...options });
  const parse = (body) => body.id.toString();
  const intent = new Intent({ transport, path: "/moves", parse, invalidate });
  const places = ({ from, to }) => [
    { accountId: from, type: "move-out" },
    { accountId: to, type: "move-in" },
  ];
  const check = new MovementCheck(intent, { path: "/transactions", places });
  let minted = 0;
  const authorize = vi.fn(async () => ({ ok: true, value: `auth-${++minted}` }));
  const get = () => transport.send({ path: "/number", parse });
  return { transport, intent, check, requests, onSessionExpired, invalidate, authorize, parse, get };
}

export const refusing = (errorCode) => async () => ({ ok: false, problem: { errorCode, detail: "Because." } });
