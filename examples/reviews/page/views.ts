// A notice's content is fixed when it is sent. This adds what the app has learnt since.
import type { Item, View } from "@belfry-notify/web";
import { state } from "./state.ts";

function joined({ view }: Item): View {
  const { scope, workflow } = view;
  if (!scope || workflow?.transition !== "accepted") return view;
  const target = `/reviews/projects/${encodeURIComponent(scope.id)}`;
  const actions: View["actions"] = [{ id: "open", type: "link", label: "Open project", target }];
  return { ...view, headline: `You joined ${scope.name}`, actions };
}

/** The reconciler's own message, which a reply quotes, gets its receipt. */
function withReceipt({ view, sourceId }: Item): View {
  const posts = state.workspace?.conversations.find((each) => each.posts.some(({ id }) => id === sourceId))?.posts;
  const blocks = view.blocks?.map((block) =>
    block.type === "quote" && block.author === "You"
      ? { ...block, readAt: posts?.find(({ mine, at }) => mine && at === block.at)?.readAt }
      : block,
  );
  return { ...view, blocks };
}

function hidden({ view, sourceId }: Item): View {
  const dismissed = state.workspace?.releases.find(({ id }) => id === sourceId)?.dismissed;
  return dismissed ? { ...view, keyFact: "Hidden on What’s new, so it stays read" } : view;
}

const VIEWS = new Map([
  ["project-invitation", joined],
  ["answer", withReceipt],
  ["feature-release", hidden],
]);

export const viewOf = (item: Item): View => VIEWS.get(item.kind)?.(item) ?? item.view;
