import { html, nothing, type TemplateResult } from "lit";
import { redraw } from "./screen.ts";

const modes = { working: "Working", replies: "Loses replies", requests: "Loses requests" };
type Mode = keyof typeof modes;

interface Exchange {
  request: string;
  key: string;
  outcome: string;
  tone: "" | "good" | "bad";
  sentAt: number;
}

const SHOWN = 8;
/** Long enough to see the request leave. */
const LOSS_DELAY = 400;

let mode: Mode = "working";
let exchanges: Exchange[] = [];

/** A fetch that loses payments, or their replies, when the visitor has told it to. It notes what carried a key. */
export async function unreliableFetch(url: string, init: RequestInit): Promise<Response> {
  const { pathname, searchParams } = new URL(url, location.href);
  const key = new Headers(init.headers).get("Idempotency-Key") ?? searchParams.get("idempotencyKey");
  if (!key) return fetch(url, init);

  const request = `${init.method} ${pathname.replace("/bank/api", "")}`;
  const exchange: Exchange = { request, key: key.slice(0, 8), outcome: "Sent…", tone: "", sentAt: performance.now() };
  exchanges = [exchange, ...exchanges].slice(0, SHOWN);
  redraw();
  const losing = init.method === "GET" ? "working" : mode;
  let loss = "No answer";
  try {
    if (losing === "requests") {
      loss = "Request lost on the way";
    } else {
      const response = await fetch(url, init);
      const outcome = await describe(response.clone());
      if (losing === "working") {
        Object.assign(exchange, { outcome, tone: response.ok ? "good" : "" });
        return response;
      }
      loss = `${outcome}, but the reply was lost`;
    }
    await new Promise((resolve) => setTimeout(resolve, LOSS_DELAY));
    throw new TypeError(loss);
  } catch (error) {
    Object.assign(exchange, { outcome: loss, tone: "bad" });
    throw error;
  } finally {
    redraw();
  }
}

async function describe(response: Response): Promise<string> {
  const body: { errorCode?: string; items?: unknown[] } = await response.json().catch(() => ({}));
  if (!response.ok) return `${response.status} ${body.errorCode ?? ""}`;
  if (body.items) return body.items.length > 0 ? "200 found in the ledger" : "200 not in the ledger";
  return response.headers.has("Idempotency-Replayed") ? "200 replayed, nothing moved" : "200 done";
}

/** The switch and the log. A dialog covers the page's, so it has its own, of what was sent since it opened. */
export function networkView(since = 0): TemplateResult {
  const shown = exchanges.filter((e) => e.sentAt >= since);
  const choose = (value: string) => (): void => {
    mode = value as Mode;
    redraw();
  };
  return html`
    <div class="switch" role="radiogroup" aria-label="The network">
      ${Object.entries(modes).map(
        ([value, label]) => html`<label>
          <input type="radio" name="network-${since}" .checked=${mode === value} @change=${choose(value)} />${label}
        </label>`,
      )}
    </div>
    ${
      shown.length === 0
        ? nothing
        : html`<ol class="wire" aria-label="Requests with a key, latest first">
            ${shown.map(
              (e) => html`<li class=${e.tone}>
                <code>${e.request}</code><code class="key">key ${e.key}</code><span>${e.outcome}</span>
              </li>`,
            )}
          </ol>`
    }
  `;
}
