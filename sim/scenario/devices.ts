import { findName } from "../../src/base/spelling.js";
import type { YamlFile, YamlPath } from "../../src/yaml/file.js";
import { DEFAULT_INTERVAL_MS, LEASE_INTERVALS } from "../../src/base/defaults.js";
import { quote } from "../../src/base/words.js";
import type { FloorConfig, SubscriptionConfig } from "../../src/protocol/base/config.js";
import { boardCapacity, MEMBER_READINGS_MAX, MEMBERS_MAX } from "../../src/protocol/base/limits.js";
import { PLACES_MAX } from "../../src/protocol/floor/rules.js";
import { DEFAULT_PORT } from "../../src/protocol/tether/wire.js";
import type { LinkSpec } from "../engine.js";
import { type Cast, GATEWAY_NAME, hostOf, LISTED_GATEWAY } from "./hosts.js";
import { checkType, lookUp } from "./names.js";
import { ROLES, type ScenarioDevice } from "./scenario.js";
import type { DeviceEntry, ScenarioDocument } from "./schema.js";

/** It gives the types `floor.master` and `floor.master.holder`, as in the CCCP paper. */
const FLOOR_NAME = "master";

const LINKS: Record<string, LinkSpec> = {
  direct: { type: "direct" },
  tether: { type: "tether", gateways: [LISTED_GATEWAY] },
  w5500: { type: "w5500", port: DEFAULT_PORT },
};

interface SubscriptionPlan {
  name: string;
  members: string[];
  intervalMs: number;
  floors: FloorConfig[];
}

/** The devices that a scenario lists itself. Each runs the scenario program. */
export function resolveDevices(file: YamlFile, document: ScenarioDocument): Cast {
  const entries = entriesOf(file, document.devices ?? []);
  const names = entries.map(({ name }) => name);
  const gateways = document.link === "tether" ? [{ ...LISTED_GATEWAY, name: GATEWAY_NAME }] : [];
  if (gateways.length > 0) checkRoomForGateway(file, names);
  const plans = planSubscriptions(file, document, [...names, ...gateways.map(({ name }) => name)]);
  planFloors(file, document, plans);
  if (entries.some(({ pump }) => pump?.priority))
    for (const { floors } of plans) if (floors[0]) floors[0].ranked = true;
  const link = LINKS[document.link ?? "direct"];
  const boards = entries.map((entry, index) => ({ ...deviceOf(file, ["devices", index], entry, plans), link }));
  const subscriptions = plans.map(({ name, intervalMs, floors }) => ({ name, intervalMs, floors }));
  return { devices: [...boards, ...gateways.map(({ name }) => hostOf(name, subscriptions))], gateways };
}

function checkRoomForGateway(file: YamlFile, names: string[]): void {
  if (names.length >= MEMBERS_MAX)
    file.fail(["link"], `the gateway is a member too, so ${names.length} devices are one too many.`);
  if (findName(GATEWAY_NAME, names))
    file.fail(["link"], `with a tether, the name ${quote(GATEWAY_NAME)} is the gateway's. Rename that device.`);
}

function entriesOf(file: YamlFile, devices: NonNullable<ScenarioDocument["devices"]>): DeviceEntry[] {
  const count = typeof devices === "number" ? devices : devices.length;
  if (count > MEMBERS_MAX)
    file.fail(["devices", MEMBERS_MAX], `${count} devices are too many: the limit is ${MEMBERS_MAX} members.`);
  if (typeof devices === "number") return Array.from({ length: count }, (_, i) => ({ name: `d${i + 1}` }));
  const entries = devices.map((entry) => (typeof entry === "string" ? { name: entry } : entry));
  entries.forEach(({ name }, index) => {
    const earlier = entries.slice(0, index).map((entry) => entry.name);
    if (findName(name, ROLES)) file.report(["devices", index], `the name ${quote(name)} is reserved. Choose another.`);
    if (findName(name, earlier)) file.report(["devices", index], `${quote(name)} is a duplicate name. Rename one.`);
  });
  file.check();
  return entries;
}

function namesAt(file: YamlFile, path: YamlPath, listed: string[], names: string[], what: string): string[] {
  const found = listed.map((name, i) => lookUp(name, names, what, (cause) => file.report([...path, i], cause)));
  found.forEach((name, i) => {
    if (found.indexOf(name) < i) file.report([...path, i], `${quote(name)} is a duplicate in this list. Remove one.`);
  });
  return found;
}

function planSubscriptions(file: YamlFile, document: ScenarioDocument, names: string[]): SubscriptionPlan[] {
  const listed = Object.entries(document.subscriptions ?? {});
  if (listed.length === 0) listed.push(["default", {}]);
  return listed.map(([name, { members, interval }]) => ({
    name,
    members: members ? namesAt(file, ["subscriptions", name, "members"], members, names, "a device") : names,
    intervalMs: interval ?? document.interval ?? DEFAULT_INTERVAL_MS,
    floors: [],
  }));
}

function planFloors(file: YamlFile, document: ScenarioDocument, plans: SubscriptionPlan[]): void {
  if (document.floor && document.floors) file.report(["floors"], 'there is a "floor" too. Keep one of the two keys.');
  const planNames = plans.map(({ name }) => name);
  for (const [name, entry] of Object.entries(document.floors ?? { [FLOOR_NAME]: document.floor ?? {} })) {
    const path = document.floors ? ["floors", name] : ["floor"];
    const home = lookUp(entry.subscription ?? planNames[0], planNames, "a subscription", (cause) =>
      file.fail([...path, "subscription"], cause),
    );
    const { members, intervalMs, floors } = plans[planNames.indexOf(home)];
    const what = plans.length > 1 ? `a member of ${quote(home)}` : "a device";
    const listed = members.filter((member) => document.link !== "tether" || member !== GATEWAY_NAME);
    const voters = entry.voters ? namesAt(file, [...path, "voters"], entry.voters, members, what) : listed;
    const { holders = 1, lease = LEASE_INTERVALS * intervalMs } = entry;
    floors.push({ name, voters, leaseMs: lease, ...(holders > 1 && { holders }) });
    if (floors.reduce((sum, floor) => sum + (floor.holders ?? 1), 0) > PLACES_MAX)
      file.fail(path, `a subscription's floors have at most ${PLACES_MAX} holders in all.`);
  }
}

function deviceOf(
  file: YamlFile,
  path: YamlPath,
  entry: DeviceEntry,
  plans: SubscriptionPlan[],
): Omit<ScenarioDevice, "link"> {
  const subscriptions = subscriptionsOf(file, entry, plans);
  const values = entry.sensors ?? { temperature: 20 };
  const { floor: isTied = true, maxOn, rest, minOn, priority } = entry.pump ?? {};
  const floor = isTied ? subscriptions[0].floors?.[0]?.name : undefined;
  const rules = { maxOnMs: maxOn, restMs: rest, minOnMs: minOn, priority };
  const everyMs = subscriptions[0].intervalMs;
  const sensors = Object.keys(values).map((name) => ({ name, everyMs, staleMs: 2 * everyMs }));
  if (sensors.length > MEMBER_READINGS_MAX)
    file.report([...path, "sensors"], `${sensors.length} sensors are too many: the limit is ${MEMBER_READINGS_MAX}.`);
  return {
    name: entry.name,
    chip: "esp32c3",
    role: entry.role,
    keyLabel: entry.key ?? "",
    startMs: entry.start === "never" ? Infinity : (entry.start ?? 0),
    uptimeMs: entry.clock?.uptime ?? 0,
    drift: entry.clock?.drift ?? 0,
    subscriptions,
    sensors,
    values,
    outputs: [{ name: "pump", floor, ...(entry.pump && rules) }],
    interests: (entry.interests ?? []).map((type, i) =>
      checkType(type, (cause) => file.report([...path, "interests", i], cause)),
    ),
  };
}

function subscriptionsOf(file: YamlFile, entry: DeviceEntry, plans: SubscriptionPlan[]): SubscriptionConfig[] {
  const own = plans.filter(({ members }) => members.includes(entry.name));
  const limit = boardCapacity();
  if (own.length === 0 || own.length > limit.subscriptions)
    file.fail(
      ["subscriptions"],
      `${quote(entry.name)} is in ${own.length} subscriptions. Put it in at least 1 and at most ${limit.subscriptions}.`,
    );
  if (own.flatMap(({ floors }) => floors).length > limit.floors)
    file.fail(["floors"], `there are too many floors: a board's limit is ${limit.floors}.`);
  return own.map(({ name, intervalMs, floors }) => ({
    name,
    intervalMs: entry.interval ?? intervalMs,
    invited: entry.join === "invited",
    floors,
  }));
}
