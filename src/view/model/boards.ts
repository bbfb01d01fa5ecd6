// What is known of each board beyond its rounds: its facts, its console, its faults and its update.
import type { Facts, LiveEvent, UpdateProgress } from "../feed.js";
import { log } from "./log.js";
import { append, CONSOLE_MAX, type Device, deviceOf, type Fault, FAULTS_MAX, type Picture } from "./picture.js";

type Line = Omit<Extract<LiveEvent, { event: "console" }>, "event">;

export function applyFacts(picture: Picture, name: string, facts: Facts | null): void {
  if (!facts) return void (picture.devices = picture.devices.filter((device) => device.name !== name));
  const device = deviceOf(picture, name);
  const before = device.facts;
  device.facts = facts;
  const { lastPanic, lastRestart, build } = facts;
  const isOtherProgram = Boolean(before?.build && build && build !== before.build);
  if (isOtherProgram || lastRestart?.t !== before?.lastRestart?.t) device.faults = [];
  if (!lastPanic || lastPanic.t === before?.lastPanic?.t) return;
  if (before) applyPanic(picture, name, lastPanic.t, lastPanic.text);
  // One from before anyone watched stands as long as it is why the board last restarted.
  else if (lastPanic.t === lastRestart?.t)
    noteFault(device, { kind: "panic", atMs: lastPanic.t, text: lastPanic.text });
}

export function applyPanic(picture: Picture, name: string, atMs: number, text: string): void {
  const device = deviceOf(picture, name);
  device.hasPanicked = true;
  noteFault(device, { kind: "panic", atMs, text });
  log(picture, "bad", [name], `panicked: ${text}`);
}

export function applyConsole(picture: Picture, { device: name, atMs, text, level, isStack }: Line): void {
  const device = deviceOf(picture, name);
  const number = (device.console.at(-1)?.number ?? 0) + 1;
  append(device.console, { number, atMs, text, ...(level && { level }) }, CONSOLE_MAX);
  if (level !== "error" || isStack || atMs < (device.facts?.lastRestart?.t ?? 0)) return;
  noteFault(device, { kind: "error", atMs, text });
  log(picture, "bad", [name], `had an error: ${text}`);
}

function noteFault(device: Device, fault: Fault): void {
  device.faults = device.faults.filter(({ text }) => text !== fault.text);
  append(device.faults, fault, FAULTS_MAX);
}

const STEP_ENDS = new Map<string, [tone: "good" | "warning" | "bad", text: string]>([
  ["updated", ["good", "got the new build"]],
  ["undone", ["warning", "got the old build back"]],
  ["failed", ["bad", "could not be updated"]],
]);

export function applyUpdate(picture: Picture, update: UpdateProgress): void {
  const before = picture.update;
  picture.update = update;
  if (update.isUnderWay && !before?.isUnderWay) log(picture, "plain", [], "An update began");
  for (const { device, state, detail } of update.steps) {
    const end = STEP_ENDS.get(state);
    const isNew = before?.steps.find((step) => step.device === device)?.state !== state;
    if (end && isNew) log(picture, end[0], [device], detail ? `${end[1]}: ${detail}` : end[1]);
  }
  if (!update.isUnderWay && before?.isUnderWay) log(picture, "plain", [], "The update ended");
}
