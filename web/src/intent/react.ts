import { useEffect, useRef, useState, useSyncExternalStore } from "react";
import { type CheckOptions, type CheckState, MovementCheck } from "./check.ts";
import { Intent, type IntentOptions, type IntentState } from "./intent.ts";
import type { Observable } from "./observable.ts";

/**
 * An intent that lives as long as the component. Its transport and route are those of the first render, since a
 * key belongs to one route; give the component a React `key` to change them.
 */
export function useIntent<Payload, Result>(
  options: IntentOptions<Result>,
): [Readonly<IntentState<Result>>, Intent<Payload, Result>] {
  const latest = useLatest(options);
  const [intent] = useState(
    () =>
      new Intent<Payload, Result>({
        ...options,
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
  const [check] = useState(() => new MovementCheck(intent, options));
  useEffect(() => check.watch(), [check]);
  return [useSnapshot(check), check];
}

function useSnapshot<State>(source: Observable<State>): Readonly<State> {
  const read = (): Readonly<State> => source.state;
  return useSyncExternalStore(source.subscribe, read, read);
}

function useLatest<Value>(value: Value): { readonly current: Value } {
  const latest = useRef(value);
  useEffect(() => {
    latest.current = value;
  });
  return latest;
}
