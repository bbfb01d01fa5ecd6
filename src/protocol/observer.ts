import type { Reports } from "./base/reports.js";
import type { Subscription } from "./subscription.js";

export type { Verdict } from "./base/reports.js";
export type Observer = Reports<Subscription>;
