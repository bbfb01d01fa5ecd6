// An update, as the HTTP API gives it. These shapes are frozen: add to them, never change one.

export type StepState =
  /** It runs that build already. */
  | "current"
  | "queued"
  /** For its outputs to go off, for a floor's voters, or for it to connect. */
  | "waiting"
  | "writing"
  /** It must join the roster, and stay in it. */
  | "trial"
  | "updated"
  | "undoing"
  | "undone"
  /** It has not the new build, and the old one could not be put back. */
  | "failed"
  | "off"
  | "cable"
  /** It was left alone, as the update ended or the wait for it did. */
  | "skipped";

export interface Step {
  device: string;
  /** The ids of the build that it ran, if that is known, and of the one that it is to run. */
  from: string | null;
  to: string;
  /** Why it is out of date. */
  why: string[];
  state: StepState;
  /** What it waits for, or what went wrong. */
  detail: string;
  /** How far writing, the trial or undoing has come. */
  percent: number;
}

export interface UpdateOptions {
  /** How long a board may stay busy. */
  waitMs: number;
  /** How long the first board with each program must stay in the roster. */
  trialMs: number;
  /** Go on with boards whose present build is not kept. */
  withoutUndo: boolean;
  /** Go on even where a floor then lacks a majority of its voters. */
  withoutMajority: boolean;
}

export interface Update extends UpdateOptions {
  /** When it was asked for, in ms since 1970. It also tells one update from another. */
  startedAt: number;
  phase: "planned" | "refused" | "running" | "stopping" | "ended";
  /** Why it is refused, or what is left for the user to do. */
  notes: string[];
  /** In the order in which they are taken. */
  steps: Step[];
}

export const isUnderWay = (update: Update | null): update is Update =>
  update?.phase === "running" || update?.phase === "stopping";
