// Drives the demo page for TestDemoPageInChromium.
import assert from "node:assert/strict";
import { chromium } from "playwright-core";

const { BELFRY_URL, BELFRY_SECRET_KEY, CHROMIUM, SCREENSHOTS } = process.env;
const markup = `<img src=x onerror="alert(1)"> & <b>Zoë</b> 你好`;

async function asProducer(method, path, body) {
  const response = await fetch(BELFRY_URL + path, {
    method,
    headers: {
      Authorization: `Bearer ${BELFRY_SECRET_KEY}`,
      "Content-Type": "application/json",
      "Idempotency-Key": crypto.randomUUID(),
    },
    body: JSON.stringify(body),
  });
  assert(response.ok, await response.text());
}

const send = (kind, data) =>
  asProducer("POST", "/v1/events", { kind, sourceId: crypto.randomUUID(), to: { recipients: ["lin"] }, data });

const browser = await chromium.launch({ executablePath: CHROMIUM });
try {
  const page = await browser.newPage({ viewport: { width: 1200, height: 800 } });
  // Shorter than the page's poll, so only a hint can bring a notice in time.
  page.setDefaultTimeout(25_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  const press = (name) => page.getByRole("button", { name, exact: true }).first().click();
  const unread = (count) => page.getByText(`${count} unread`, { exact: true }).waitFor();
  const shoot = (name) => page.screenshot({ path: `${SCREENSHOTS}/${name}.png`, fullPage: true });

  await page.goto(BELFRY_URL);
  await page.getByText("● Live").waitFor();
  await unread(0);
  await shoot("empty");

  await page.getByLabel("Comment").fill(markup);
  await press("Send comment");
  await unread(1);
  assert.equal(await page.locator("#notices blockquote p").textContent(), markup);
  await press("Mark read");
  await unread(0);
  await press("Mark unread");
  await unread(1);
  await press("Mark read");
  await unread(0);

  await asProducer("PUT", "/v1/recipients/ada", { name: markup, emails: ["ada@example.com", "ada@work.example"] });
  await press("Change PIN");
  await unread(1);
  await page.locator("#mail li").nth(1).waitFor();
  const mail = await page.locator("#mail").textContent();
  for (const part of ["ada@example.com", "ada@work.example", "PIN was changed", "4242", "<b>Zoë</b> 你好"]) {
    assert(mail.includes(part), `${part} is not in ${mail}`);
  }
  assert.equal(await page.locator("main img, main b").count(), 0);
  await shoot("notices");

  await page.getByLabel("Reader").fill("lin");
  await press("Switch");
  await unread(0);
  await page.getByText("● Live").waitFor();
  await send("everything", { text: markup });
  await unread(1);
  assert.equal(await page.locator("#notices h3").textContent(), markup);
  assert.equal(await page.locator(".markdown strong").textContent(), "bold");
  assert.equal(await page.locator("main img, main b").count(), 0);
  await page.setViewportSize({ width: 360, height: 700 });
  await page.emulateMedia({ colorScheme: "dark" });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  await shoot("narrow-dark");

  await Promise.all(
    Array.from({ length: 20 }, () => send("comment", { author: "Kim", document: "Budget", text: "Hi" })),
  );
  await unread(21);
  await press("Show older");
  await page.locator("#notices > li").nth(20).waitFor();
  assert.deepEqual(faults, []);

  // The reader's token expires when the clock jumps, and the page gets another.
  await asProducer("POST", "/_dev/clock", { now: new Date(Date.now() + 48 * 3600_000) });
  await press("Mark read");
  await unread(20);

  await page.getByLabel("Comment").fill("x".repeat(20_000));
  await press("Send comment");
  await page.getByRole("alert").getByText("16 KB").waitFor();
} finally {
  await browser.close();
}
