import type { Item, Tab } from "./types.ts";

/** The one tab of All, Resolved and Dismissed that lists a notice. */
export function tabOf(item: Item): Tab {
  if (item.dismissedAt || !item.view.available) return "dismissed";
  return item.resolvedAt ? "resolved" : "all";
}

/** Whether the badge counts a notice. */
export const isUnread = (item: Item): boolean => !item.readAt && tabOf(item) === "all";

export const isOn = (item: Item, tab: Tab): boolean => (tab === "unread" ? isUnread(item) : tabOf(item) === tab);
