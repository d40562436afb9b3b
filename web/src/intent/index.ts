export { type CheckOptions, type CheckState, type Movement, MovementCheck, type Place } from "./check.ts";
export type { Clock } from "./clock.ts";
export { type Doubt, Intent, type IntentOptions, type IntentState, type SubmitOptions } from "./intent.ts";
export type { ApiProblem, Reply } from "./reply.ts";
export { type Call, Transport, type TransportOptions } from "./transport.ts";
