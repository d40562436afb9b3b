import { type Client, codeOf } from "./client.ts";

const FIRST_WAIT = 1_000;
const LONGEST_WAIT = 60_000;
// A socket that lasted this long was closed for its age, not for a fault.
const HEALTHY = 30_000;

/**
 * Calls onHint for each hint and each connection, until the signal aborts. API Gateway closes a socket
 * after 10 idle minutes and at 2 hours, and an address works once, so each attempt asks for a new one.
 */
export function listen(client: Client, onHint: () => void, signal: AbortSignal): void {
  let socket: WebSocket | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let wait = FIRST_WAIT;

  function retry(): void {
    if (signal.aborted) return;
    // The jitter spreads out the browsers that one outage cut off together.
    timer = setTimeout(open, wait * (0.5 + Math.random() / 2));
    wait = Math.min(wait * 2, LONGEST_WAIT);
  }

  async function open(): Promise<void> {
    try {
      const url = await client.liveUrl();
      if (signal.aborted) return;
      const began = Date.now();
      socket = new WebSocket(url);
      socket.onopen = socket.onmessage = onHint;
      socket.onclose = () => {
        if (Date.now() - began >= HEALTHY) wait = FIRST_WAIT;
        retry();
      };
    } catch (error) {
      // NOT_FOUND is a deployment without a WebSocket API, where the poll has to do.
      if (codeOf(error) !== "NOT_FOUND") retry();
    }
  }

  signal.addEventListener("abort", () => {
    clearTimeout(timer);
    socket?.close();
  });
  void open();
}
