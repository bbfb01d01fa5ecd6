import { formatDuration } from "../../base/duration.js";
import type { ActionEvent } from "../feed.js";
import { log, quote } from "./log.js";
import { append, LIST_MAX, type Picture, subscriptionOf, type Subscription } from "./picture.js";
import { formatShare, listNames } from "./words.js";

const HARMFUL = ["crash", "halt", "freeze", "cut", "partition"];

export function applyAction(picture: Picture, action: ActionEvent): void {
  const { verb, device, ends, sides, loss, type } = action;
  // The page's own refusals come with their reason, as a word.
  if (action.skipped && action.origin) return;
  log(picture, action.skipped || HARMFUL.includes(verb) ? "warning" : "plain", [], actionText(action));
  if (action.skipped) return;
  if (verb === "cut" && ends) {
    append(picture.cuts, [ends[0], ends[1]], LIST_MAX);
    if (!action.oneway) append(picture.cuts, [ends[1], ends[0]], LIST_MAX);
  } else if (verb === "partition" && sides) {
    append(picture.splits, sides, LIST_MAX);
  } else if (verb === "heal") {
    Object.assign(picture, { cuts: [], splits: [] });
  } else if (verb === "network") {
    picture.ownLosses = picture.ownLosses.filter(({ name }) => device !== null && name !== device);
    if (device === null) picture.loss = loss ?? null;
    else if (loss !== undefined) append(picture.ownLosses, { name: device, loss }, LIST_MAX);
  } else if (verb === "interest" && device !== null && type !== undefined) {
    // Older traces have no `interests` event after this.
    const subscription = subscriptionOf(picture, action.subscription);
    const held = subscription.interests.find((entry) => entry.device === device)?.types ?? [];
    const others = held.filter((other) => other !== type);
    setInterests(subscription, device, action.drop ? others : [...others, type].slice(-LIST_MAX));
  }
}

export function setInterests(subscription: Subscription, device: string, types: string[]): void {
  subscription.interests = subscription.interests.filter((entry) => entry.device !== device);
  if (types.length > 0) append(subscription.interests, { device, types }, LIST_MAX);
}

/** Who asked for it, and what was done. */
export function actionText(action: ActionEvent): string {
  const deed = action.skipped ? `${quote(action.verb)} had no effect: ${action.skipped}` : deedOf(action);
  return `${action.origin ? "From the page" : "Scenario"}: ${deed}`;
}

function deedOf(action: ActionEvent): string {
  const { verb, device, by = "a member", type = "", forMs } = action;
  const who = device ?? "every device";
  const span = typeof forMs === "number" ? ` for ${formatDuration(forMs)}` : "";
  switch (verb) {
    case "crash":
      return `${who} lost power`;
    case "start":
      return `${who} was given power`;
    case "reboot":
      return `${who} was restarted${action.erase ? ", and lost all stored data" : ""}`;
    case "halt":
      return `${who} was halted, as in a panic`;
    case "freeze":
      return `${who} froze${span}`;
    case "readdress":
      return `${who} got a new address`;
    case "sensor":
    case "setting":
    case "pin":
      return `${changesOf(action)} on ${who}`;
    case "i2c":
      return `an I2C chip changed on ${who}`;
    case "press":
      return `${action.button} was pressed on ${who}`;
    case "add":
    case "remove":
      return `${by} asked to ${verb} ${who}`;
    case "cede":
      return `${by} asked the possessor to cede to ${who}`;
    case "leave":
      return `${who} asked to leave`;
    case "state":
      return `${who} was to set the state to ${quote(String(action.state))}`;
    case "interest":
      return `${who} ${action.drop ? "stopped listening" : "began to listen"} to ${type}`;
    case "send": {
      const how = action.reliability === "unreliable" ? ", unreliably: no acknowledgement will come" : "";
      return `${who} sends ${type} ${quote(action.body ?? "")}${action.to ? ` to ${action.to}` : ""}${how}`;
    }
    case "request":
    case "release":
      return `${who} ${verb === "request" ? "asked for" : "let go of"} the floor ${quote(String(action.floor))}`;
    case "want":
      return `${who} wanted to run an output${span}`;
    default:
      return networkDeedOf(action);
  }
}

function changesOf({ verb, set = {} }: ActionEvent): string {
  const changes = Object.entries(set as Record<string, string | number | boolean | { hz: number }>).map(
    ([name, value]) => `${verb} ${name} was set to ${typeof value === "object" ? `${value.hz} Hz` : value}`,
  );
  return changes.join(", ") || `a ${verb} was set`;
}

function networkDeedOf({ verb, device, ends, oneway, sides = [], loss }: ActionEvent): string {
  switch (verb) {
    case "cut": {
      if (!ends) return "a link was cut";
      const span = oneway ? `from ${ends[0]} to ${ends[1]}` : `between ${ends[0]} and ${ends[1]}`;
      return ends.includes("all") ? `the links ${span} were cut` : `the link ${span} was cut`;
    }
    case "partition": {
      const parts = sides.map(listNames);
      if (parts.length === 1) return `${parts[0]} lost touch with the rest`;
      return parts.length > 0 ? `the network was split into ${parts.join("; ")}` : "the network was split";
    }
    case "heal":
      return "every cut and split was healed";
    case "network": {
      const change = loss === undefined ? "the network changed" : `loss was set to ${formatShare(loss)}`;
      return device === null ? change : `${change} on the links of ${device}`;
    }
    case "replay":
      return "recent datagrams were delivered again";
    default:
      return device === null ? verb : `${verb} ${device}`;
  }
}
