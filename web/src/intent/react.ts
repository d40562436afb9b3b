import { useEffect, useRef, useState, useSyncExternalStore } from "react";
import { type CheckOptions, type CheckState, MovementCheck } from "./check.ts";
import { Intent, type IntentOptions, type IntentState } from "./intent.ts";
import type { Observable } from "./observable.ts";

/**
 * An intent that lives as long as the component. Its transport and method are those of the first render. A key
 * stays with the path that it was first sent to.
 */
export function useIntent<Payload, Result>(
  options: IntentOptions<Result>,
): [Readonly<IntentState<Result>>, Intent<Payload, Result>] {
  const latest = useLatest(options);
  const [intent] = useState(
    () =>
      new Intent<Payload, Result>({
        ...options,
        get path() {
          return latest.current.path;
        },
        parse: (body) => latest.current.parse(body),
        invalidate: () => latest.current.invalidate?.(),
      }),
  );
  return [useSnapshot(intent), intent];
}

/** Checks on an intent from `useIntent` while the component is mounted. */
export function useMovementCheck<Payload>(
  intent: Intent<Payload, unknown>,
  options: CheckOptions<Payload>,
): [Readonly<CheckState>, MovementCheck<Payload>] {
  // The options stay as they were at the send: an empty page from an account chosen since would pass for evidence.
  const { pending, keyRetained, verifyRequired } = useSnapshot(intent);
  const atSend = useLatest(options, pending || keyRetained || verifyRequired);
  const [check] = useState(
    () =>
      new MovementCheck(intent, {
        get path() {
          return atSend.current.path;
        },
        places: (payload) => atSend.current.places(payload),
      }),
  );
  useEffect(() => check.watch(), [check]);
  return [useSnapshot(check), check];
}

function useSnapshot<State>(source: Observable<State>): Readonly<State> {
  const read = (): Readonly<State> => source.state;
  return useSyncExternalStore(source.subscribe, read, read);
}

function useLatest<Value>(value: Value, frozen = false): { readonly current: Value } {
  const latest = useRef(value);
  useEffect(() => {
    if (!frozen) latest.current = value;
  });
  return latest;
}
