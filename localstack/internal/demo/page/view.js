/** @import { Block, Mail, Notice } from "./api.js" */

const timeFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/**
 * Makes an element. Strings become text nodes, so they are never read as HTML.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string | undefined)[]} children
 */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== undefined));
  return made;
}

/** @param {string | undefined} text */
function paragraph(text) {
  return text ? element("p", { className: "text", dir: "auto" }, text) : undefined;
}

/** @param {(string | undefined)[]} parts */
function meta(...parts) {
  return element("p", { className: "meta" }, parts.filter(Boolean).join(" · "));
}

/** @param {{label: string, value: string | undefined}[]} items */
function facts(items) {
  return element(
    "dl",
    {},
    ...items.flatMap(({ label, value }) => [element("dt", {}, label), element("dd", {}, value)]),
  );
}

/** @param {Block} block */
function blockBody(block) {
  switch (block.type) {
    case "markdown":
      // The one field that is HTML: the server has rendered and sanitised it.
      return element("div", { className: "markdown", innerHTML: block.html ?? "" });
    case "quote":
      return element("blockquote", {}, paragraph(block.text), block.author && element("cite", {}, block.author));
    case "facts":
      return facts(block.items ?? []);
    case "compare":
      return facts([
        { label: "Before", value: block.before },
        { label: "After", value: block.after },
      ]);
    default:
      return element("div", {}, block.value && element("strong", {}, block.value), paragraph(block.text));
  }
}

/**
 * @param {Notice} notice
 * @param {() => void} onToggleRead
 */
export function noticeItem({ id, view, createdAt, readAt }, onToggleRead) {
  const toggle = element("button", { id, type: "button", onclick: onToggleRead }, readAt ? "Mark unread" : "Mark read");
  const links = (view.actions ?? []).filter((action) => action.type === "link");
  return element(
    "li",
    { className: readAt ? "" : "unread" },
    element("div", { className: "row top" }, element("h3", { dir: "auto" }, view.headline), toggle),
    paragraph(view.keyFact),
    ...(view.blocks ?? []).map((block) => element("div", {}, block.label && meta(block.label), blockBody(block))),
    ...links.map((link) => element("a", { href: link.target ?? "" }, link.label)),
    meta(view.label, view.scope?.name, view.workflow?.state, timeFormat.format(new Date(createdAt))),
  );
}

/**
 * @param {Mail} mail
 * @param {number} position
 */
export function mailItem(mail, position) {
  const summary = element(
    "summary",
    {},
    element("strong", { dir: "auto" }, mail.subject),
    meta(`To ${mail.to}`, timeFormat.format(new Date(mail.date))),
  );
  return element("li", {}, element("details", { open: position === 0 }, summary, paragraph(mail.text.trim())));
}
