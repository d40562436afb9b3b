// Prints the seconds from each POST of an event until an open page has the hint, as a JSON list.
import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";
import { chromium } from "playwright-core";

const { BELFRY_URL, BELFRY_SECRET_KEY, CHROMIUM } = process.env;

async function call(method, path, body) {
  const headers = { Authorization: `Bearer ${BELFRY_SECRET_KEY}`, "Idempotency-Key": crypto.randomUUID() };
  const response = await fetch(BELFRY_URL + path, { method, headers, body: JSON.stringify(body) });
  assert(response.ok, `${path}: ${response.status}`);
  return response.json();
}

await call("PUT", "/v1/kinds/note", { label: "Note", headline: "A note" });
const { token } = await call("POST", "/v1/recipients/ada/tokens", {});

const browser = await chromium.launch({ executablePath: CHROMIUM });
try {
  const page = await browser.newPage();
  await page.goto(`${BELFRY_URL}/healthz`);
  const opened = page.waitForEvent("websocket");
  await page.evaluate(async (token) => {
    const { connect } = await import("/belfry.js");
    document.body.innerHTML = "<belfry-bell></belfry-bell>";
    connect({ url: location.origin, getToken: () => token });
  }, token);
  const socket = await opened;

  const seconds = [];
  for (let n = 0; n < Number(process.argv[2]); n++) {
    // Events come at every phase of the streams' polling.
    await pause(500 + ((n * 37) % 250));
    const start = performance.now();
    const event = { kind: "note", sourceId: n, to: { recipients: ["ada"] } };
    await Promise.all([socket.waitForEvent("framereceived"), call("POST", "/v1/events", event)]);
    seconds.push((performance.now() - start) / 1000);
  }
  const unread = seconds.length > 99 ? "99+" : String(seconds.length);
  await page.locator("belfry-bell").getByText(unread, { exact: true }).waitFor();
  console.log(JSON.stringify(seconds));
} finally {
  await browser.close();
}
