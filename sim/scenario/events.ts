import { quote } from "../../src/base/words.js";
import { type HardwareVerb, readHardwareEvent } from "./hardware-events.js";
import { checkType, lookUp, type RefuseKey } from "./names.js";
import {
  type Action,
  type LinkSettings,
  ROLES,
  type ScenarioDevice,
  SOUND_LINK,
  subscriptionNames,
} from "./scenario.js";
import { type Detail, type EventEntry, type NetworkEntry, type Verb, VERBS } from "./schema.js";

/** The keys that go with each verb. */
const DETAILS: Partial<Record<Verb, { needs?: Detail[]; allows?: Detail[] }>> = {
  reboot: { allows: ["erase"] },
  freeze: { needs: ["for"] },
  cut: { allows: ["oneway"] },
  network: { allows: ["device"] },
  sensor: { needs: ["set"] },
  pin: { needs: ["set"] },
  i2c: { needs: ["address"], allows: ["registers"] },
  setting: { needs: ["set"] },
  press: { needs: ["button"] },
  add: { needs: ["by"], allows: ["subscription"] },
  remove: { needs: ["by"], allows: ["subscription"] },
  leave: { allows: ["subscription"] },
  cede: { allows: ["by", "subscription"] },
  state: { allows: ["subscription"] },
  interest: { needs: ["type"], allows: ["drop", "subscription"] },
  send: { needs: ["type", "body"], allows: ["reliability", "to", "subscription"] },
  request: { allows: ["keep", "floor"] },
  release: { allows: ["floor"] },
  want: { needs: ["for"] },
};

export function linkSettings(entry: NetworkEntry = {}): LinkSettings {
  return {
    loss: entry.loss ?? SOUND_LINK.loss,
    delayMs: entry.delay ?? SOUND_LINK.delayMs,
    jitterMs: entry.jitter ?? SOUND_LINK.jitterMs,
    duplicate: entry.duplicate ?? SOUND_LINK.duplicate,
  };
}

/** What an event does, or `undefined` if its keys do not fit together. */
export function resolveAction(entry: EventEntry, devices: ScenarioDevice[], refuse: RefuseKey): Action | undefined {
  const verb = verbOf(entry, refuse);
  return verb && new ActionReader(entry as Required<EventEntry>, devices, refuse).read(verb);
}

function verbOf(entry: EventEntry, refuse: RefuseKey): Verb | undefined {
  const keys = Object.keys(entry).filter((key) => key !== "at");
  const [verb, second] = VERBS.filter((known) => keys.includes(known));
  if (!verb) refuse(undefined, `this event has no verb, or its verb no value. Give it one of: ${VERBS.join(", ")}.`);
  if (second) refuse(second, `this event has two verbs, "${verb}" and "${second}". Make two events of it.`);
  if (!verb || second) return undefined;
  const { needs = [], allows = [] } = DETAILS[verb] ?? {};
  const missing = needs.filter((key) => !keys.includes(key));
  const stray = keys.filter((key) => ![verb, ...needs, ...allows].includes(key as Detail));
  for (const key of missing) refuse(verb, `"${verb}" needs "${key}". Add it.`);
  for (const key of stray) refuse(key, `"${key}" does not go with "${verb}". Remove it.`);
  return missing.length + stray.length === 0 ? verb : undefined;
}

class ActionReader {
  constructor(
    private readonly entry: Required<EventEntry>,
    private readonly devices: ScenarioDevice[],
    private readonly refuse: RefuseKey,
  ) {}

  read(verb: Verb): Action {
    const { entry } = this;
    switch (verb) {
      case "crash":
      case "start":
      case "halt":
      case "readdress":
        return { verb, device: this.anyOf(verb) };
      case "reboot":
        return { verb, device: this.anyOf(verb), ...(entry.erase && { erase: true }) };
      case "freeze":
      case "want":
        return { verb, device: this.anyOf(verb), forMs: entry.for };
      case "partition":
        return { verb, sides: this.sides() };
      case "cut":
        return { verb, ends: this.ends(), oneway: entry.oneway };
      case "heal":
        return { verb };
      case "network":
        return { verb, device: entry.device && this.anyOf("device"), ...linkSettings(entry.network) };
      case "replay":
        return { verb, spanMs: entry.replay };
      case "sensor":
      case "pin":
      case "i2c":
      case "setting":
      case "press":
        return this.hardware(verb);
      case "add":
      case "remove":
      case "cede":
        return { verb, device: this.one(verb), by: this.one("by", entry.by ?? "possessor"), ...this.subscription() };
      case "leave":
        return { verb, device: this.anyOf(verb), ...this.subscription() };
      case "state":
        return { verb, device: "possessor", state: entry.state, ...this.subscription() };
      case "interest":
        return { verb, device: this.anyOf(verb), type: this.type(), drop: entry.drop, ...this.subscription() };
      case "send":
        return this.send();
      case "request":
      case "release":
        return { verb, device: this.anyOf(verb), floor: this.floor(verb), keep: entry.keep };
    }
  }

  /** A device, `possessor`, `holder` or `all`. */
  private anyOf(key: keyof EventEntry, name = String(this.entry[key])): string {
    const names = [...this.devices.map((device) => device.name), ...ROLES];
    return lookUp(name, names, "a device", (cause) => this.refuse(key, cause));
  }

  private one(key: keyof EventEntry, name?: string): string {
    const found = this.anyOf(key, name);
    if (found === "all") this.refuse(key, `"${key}" cannot take "all". Name a device.`);
    return found;
  }

  private sides(): string[][] {
    const sides = this.entry.partition.map((side) => side.map((name) => this.one("partition", name)));
    const twice = sides.flat().find((name, i, all) => all.indexOf(name) < i);
    if (twice) this.refuse("partition", `${quote(twice)} is in this partition twice. Put it on one side.`);
    return sides;
  }

  private ends(): [string, string] {
    const [a, b] = this.entry.cut.map((name) => this.anyOf("cut", name));
    if (a === b && a !== "all") this.refuse("cut", `this cuts ${quote(a)} from itself. Name two devices.`);
    return [a, b];
  }

  /** The devices that an event may fall on. */
  private owners(device: string): ScenarioDevice[] {
    return this.devices.filter(({ name }) => name === device || ROLES.includes(device));
  }

  private hardware(verb: HardwareVerb): Action {
    const device = this.anyOf(verb);
    const owners = this.owners(device);
    // An unknown device has been refused already.
    return readHardwareEvent(verb, this.entry, device, owners, owners.length > 0 ? this.refuse : () => undefined);
  }

  private send(): Action {
    const { body, reliability = "unreliable", to } = this.entry;
    const message = { type: this.type(), body, reliability, to: to && this.one("to") };
    return { verb: "send", device: this.anyOf("send"), ...message, ...this.subscription() };
  }

  private type(): string {
    return checkType(this.entry.type, (cause) => this.refuse("type", cause));
  }

  private floor(verb: Verb): string {
    const floors = this.devices.flatMap((device) => device.subscriptions.flatMap((one) => one.floors ?? []));
    const names = [...new Set(floors.map(({ name }) => name))];
    if (names.length > 0)
      return lookUp(this.entry.floor ?? names[0], names, "a floor", (cause) => this.refuse("floor", cause));
    this.refuse(verb, 'the fleet has no floor. Add one under "floors".');
    return "";
  }

  private subscription(): { subscription?: string } {
    if (this.entry.subscription === undefined) return {};
    const refuse = (cause: string): void => this.refuse("subscription", cause);
    return { subscription: lookUp(this.entry.subscription, subscriptionNames(this.devices), "a subscription", refuse) };
  }
}
