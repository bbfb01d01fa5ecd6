// This board's upkeep, for the parts that have something to tell it. Until it is set, they go unheard.
import type { Upkeep } from "../../src/protocol/upkeep/upkeep.js";

let upkeep: Upkeep | undefined;

export function setUpkeep(started: Upkeep): void {
  upkeep = started;
}

export function upkeepOf(): Upkeep | undefined {
  return upkeep;
}

export function describeError(error: unknown): string {
  return error instanceof Error ? error.message : `${error}`;
}

/** Keeps a fault for `systole status`, and logs it unless it repeats the last one. */
export function reportError(text: string): void {
  if (isNewFault(text)) console.error(text);
}

/** The console also gets the stack, which the build's debug information turns into lines. */
export function reportThrown(error: unknown): void {
  const text = describeError(error);
  const stack = (error as { __stack__?: Buffer }).__stack__;
  if (isNewFault(text)) console.error(`${text} [stack ${stack ? stack.toString("hex") : ""}]`);
}

/** As `reportError`, for what a board is meant to live with, such as a link's outage. */
export function reportWarning(text: string): void {
  if (isNewFault(text)) console.warn(text);
}

function isNewFault(text: string): boolean {
  const last = upkeep && upkeep.lastError;
  if (upkeep) upkeep.noteError(text);
  return !upkeep || upkeep.lastError !== last;
}

export function reportSwitch(): void {
  if (upkeep) upkeep.changed();
}

export function settingOf(name: string): number | undefined {
  const value = upkeep && upkeep.setting(name);
  return typeof value === "boolean" ? (value ? 1 : 0) : value;
}

export function watchSettings(listener: (name: string) => void): void {
  if (upkeep) upkeep.onSetting = listener;
}
