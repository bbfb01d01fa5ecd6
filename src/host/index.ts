export { startMember } from "./api/start.js";
export type {
  Floor,
  Interest,
  Member,
  MemberOptions,
  Message,
  Policy,
  Round,
  SendOptions,
  SensorSource,
  SubscriptionOptions,
} from "./api/types.js";
export type { Outcome, Reliability, Verdict } from "../api/types.js";
