import type { Reply, Transport } from "@belfry-notify/web/intent";
import { post } from "./api.ts";
import { unreliableFetch } from "./network.ts";

let token = "";

export function fetchInSession(url: string, init: RequestInit): Promise<Response> {
  return unreliableFetch(url, { ...init, headers: { ...init.headers, Authorization: `Bearer ${token}` } });
}

/** Signs in or steps up, and goes on in the session that results. */
export async function enter(
  transport: Transport,
  proof: { customerId: string } | { pin: string },
): Promise<Reply<unknown>> {
  const reply = await post(transport, "pin" in proof ? "/session/elevation" : "/session", proof);
  if (reply.ok) token = (reply.value as { token: string }).token;
  return reply;
}
