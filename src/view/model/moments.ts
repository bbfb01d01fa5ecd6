import type { FeedEvent } from "../feed.js";
import { actionText } from "./actions.js";
import { violationText } from "./words.js";

/** A scrubber has no room for more of a scenario's events. What broke is always kept. */
const ACTIONS_MAX = 500;
const BREAKS_MAX = 100;

/** A place in a replay that is worth going to. */
export interface Moment {
  atMs: number;
  isBroken: boolean;
  text: string;
}

export function momentsOf(events: FeedEvent[]): Moment[] {
  const actions = events.filter((event) => event.event === "action").slice(0, ACTIONS_MAX);
  const violations = events.filter((event) => event.event === "violation").slice(0, BREAKS_MAX);
  return [
    ...actions.map((action) => ({ atMs: action.t, isBroken: false, text: actionText(action) })),
    ...violations.map(({ t, text }) => ({ atMs: t, isBroken: true, text: violationText(text) })),
  ].sort((a, b) => a.atMs - b.atMs);
}
