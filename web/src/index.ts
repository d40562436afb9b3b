import { BelfryBell } from "./elements/bell.ts";
import { Card } from "./elements/card.ts";
import { BelfryInbox } from "./elements/inbox.ts";
import { BelfryPreferences } from "./elements/preferences.ts";

export * from "./client/index.ts";
export { ActionError, type ActionRequest, type ConnectOptions, connect, disconnect } from "./elements/connection.ts";
export type { Strings } from "./elements/strings.ts";
export type { BelfryBell, BelfryInbox, BelfryPreferences };

declare global {
  interface HTMLElementTagNameMap {
    "belfry-bell": BelfryBell;
    "belfry-inbox": BelfryInbox;
    "belfry-preferences": BelfryPreferences;
  }
}

const elements = { card: Card, bell: BelfryBell, inbox: BelfryInbox, preferences: BelfryPreferences };
for (const [name, element] of Object.entries(elements)) {
  // A development server may run this module twice.
  if (!customElements.get(`belfry-${name}`)) customElements.define(`belfry-${name}`, element);
}
