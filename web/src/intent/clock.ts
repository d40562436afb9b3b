/** Time, in milliseconds. Only differences count, so it need not agree with the server's. */
export interface Clock {
  now(): number;
  /** Runs `task` after `delay`, unless the function returned is called first. */
  after(delay: number, task: () => void): () => void;
}

/** Monotonic, so that setting the device's clock cannot cut a wait short. */
export const systemClock: Clock = {
  now: () => performance.now(),
  after(delay, task) {
    const timer = setTimeout(task, delay);
    return () => clearTimeout(timer);
  },
};

/** How long a request may go unanswered. */
export const ABORT_AFTER = 65_000;

/** After a send began, how long it can still commit: the abort, then the age at which its claim is stale. */
export const SETTLED_AFTER = ABORT_AFTER + 120_000;

/** How long a key may be sent again. The server forgets it after 24 hours, and would then act twice. */
export const KEY_LIFETIME = 23 * 3_600_000;
