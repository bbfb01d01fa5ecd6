import type { FeedEvent } from "../feed.js";
import { applyAction, setInterests } from "./actions.js";
import { applyConsole, applyFacts, applyPanic, applyUpdate } from "./boards.js";
import { log, quote } from "./log.js";
import { append, deviceOf, isInForce, LIST_MAX, type Picture, subscriptionOf } from "./picture.js";
import { applyRoundEvent } from "./rounds.js";
import { isOfProgram, listNames } from "./words.js";

type Event<Kind> = Extract<FeedEvent, { event: Kind }>;

const REFUSALS: Record<string, string> = {
  "not-a-member": "it is not a member",
  "not-the-possessor": "it is not the possessor",
  "assertions-full": "too many of its calls await a verdict",
  "sends-full": "too many of its messages are in flight",
  "interests-full": "it listens to as many types as it can",
};

/** Moves the picture on by one event that the Condenser has passed. The picture may keep, but never changes, it. */
export function applyEvent(picture: Picture, event: FeedEvent): void {
  picture.nowMs = event.t;
  switch (event.event) {
    case "pulse":
    case "receipt":
    case "view":
      return applyRoundEvent(picture, event);
    case "boot":
    case "down":
      return applyPower(picture, event.device, event.event === "down");
    case "action":
      return applyAction(picture, event);
    case "floor":
      return applyFloor(picture, event);
    case "output":
      return applyOutput(picture, event);
    case "verdict":
      return logVerdict(picture, event);
    case "message":
      return log(picture, "plain", [event.device], `got ${event.type} ${quote(event.body)} from ${event.from}`);
    case "sent":
      return logSent(picture, event);
    case "panic":
      return applyPanic(picture, event.device, event.t, event.reason);
    case "log":
      return applyConsole(picture, { ...event, atMs: event.t, isStack: false });
    case "console":
      return applyConsole(picture, event);
    case "facts":
      return applyFacts(picture, event.device, event.facts);
    case "update":
      return applyUpdate(picture, event.update);
    case "drop":
      return log(picture, "warning", [event.device], `could not do that: ${REFUSALS[event.reason] ?? event.reason}`);
    case "violation":
      // A program's errors and panics have lines of their own.
      return isOfProgram(event.text) ? undefined : log(picture, "bad", [], `Broken: ${event.text}`);
    case "ended":
      picture.ending = { tone: event.tone, text: event.text };
      return log(picture, event.tone, [], event.text);
    case "word":
      return log(picture, event.tone, [], event.text);
    case "warnings":
      picture.warnings = event.warnings;
      return;
    case "load":
      deviceOf(picture, event.device).load = event.share;
      return;
    case "interests":
      return setInterests(subscriptionOf(picture, event.subscription), event.device, event.types);
    case "network":
      picture.loss = event.loss;
      picture.ownLosses = [];
      return;
    case "links":
      deviceOf(picture, event.device).peers = event.peers;
      return;
    case "units":
      deviceOf(picture, event.device).units = event.units;
  }
}

function applyPower(picture: Picture, name: string, isOff: boolean): void {
  Object.assign(deviceOf(picture, name), { isOff, isWatched: true, load: null }, !isOff && { hasPanicked: false });
  log(picture, isOff ? "bad" : "plain", [name], isOff ? "went down" : "started");
  if (!isOff) return;
  for (const subscription of picture.subscriptions) {
    setInterests(subscription, name, []);
    for (const hold of subscription.holds) hold.isHeld &&= hold.holder !== name;
  }
}

function applyFloor(picture: Picture, event: Event<"floor">): void {
  const { device, name } = event;
  const { holds } = subscriptionOf(picture, event.subscription);
  const own = holds.find((hold) => hold.name === name && hold.holder === device);
  if (!event.held) {
    if (!own?.isHeld) return;
    own.isHeld = false;
    return log(picture, "plain", [device], `stopped holding the floor ${quote(name)}`);
  }
  const [fence, untilMs] = [event.fence ?? null, event.until ?? null];
  if (own?.isHeld && own.fence === fence) return void (own.untilMs = untilMs);
  const last = holds.findLast((hold) => hold.name === name);
  const from = last && last !== own && !isInForce(last, event.t) ? ` after ${last.holder}` : "";
  log(picture, "good", [device], `took the floor ${quote(name)}${from}${fence === null ? "" : ` (fence ${fence})`}`);
  if (own) holds.splice(holds.indexOf(own), 1);
  append(holds, { name, holder: device, isHeld: true, fence, untilMs }, LIST_MAX);
}

function applyOutput(picture: Picture, { device: deviceName, name, on }: Event<"output">): void {
  const device = deviceOf(picture, deviceName);
  if (device.outputsOn.includes(name) === on) return;
  if (on) append(device.outputsOn, name, LIST_MAX);
  else device.outputsOn = device.outputsOn.filter((other) => other !== name);
  log(picture, "plain", [deviceName], `switched ${name} ${on ? "on" : "off"}`);
}

function logVerdict(picture: Picture, verdict: Event<"verdict">): void {
  const { device, assertion, subject, outcome, reason } = verdict;
  const isAccepted = outcome === "accepted";
  if (isAccepted && assertion === "remove")
    append(subscriptionOf(picture, verdict.subscription).removed, subject, LIST_MAX);
  const call = `the call of ${device} to ${assertion === "cede" ? "cede to" : assertion} ${subject}`;
  const text = outcome === "expired" ? `No verdict came in time on ${call}` : `The possessor ${outcome} ${call}`;
  // An add that is accepted may be of a name that nobody has.
  log(
    picture,
    isAccepted ? (assertion === "add" ? "plain" : "good") : "warning",
    [],
    reason ? `${text} (${reason})` : text,
  );
}

function logSent(picture: Picture, { device, body, outcome, by }: Event<"sent">): void {
  const isDone = outcome === "acknowledged";
  const who = `acknowledged by ${listNames(by) || "nobody"}`;
  log(picture, isDone ? "good" : "warning", [device], `sent ${quote(body)}: ${isDone ? who : `timed out, ${who}`}`);
}
