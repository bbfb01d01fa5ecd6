import { dirname, resolve } from "node:path";
import { formatDuration } from "../../base/duration.js";
import { DEFAULT_INTERVAL_MS, LEASE_INTERVALS } from "../../base/defaults.js";
import { quote } from "../../base/words.js";
import { boardCapacity, hostCapacity, MEMBERS_MAX, READINGS_MAX } from "../../protocol/base/limits.js";
import { PLACES_MAX } from "../../protocol/floor/rules.js";
import { listBoards } from "../hardware/boards.js";
import type { Fleet, FleetDevice, FleetSubscription } from "../model.js";
import type { FleetEntry } from "../schema/fleet.js";
import { fold } from "../../base/spelling.js";
import type { YamlFile, YamlPath } from "../../yaml/file.js";
import { resolveDevice, type Surroundings } from "./device.js";
import { resolveGateway } from "./gateway.js";
import { checkDistinct, locateAll, locateKeys, lookUp } from "./names.js";

/** A request rides on one round and its votes on the next, and the holder must renew before the lease ends. */
const LEASE_INTERVALS_MIN = 3;
/** Scenarios and commands use these for roles. */
const RESERVED_NAMES = ["possessor", "holder", "all", "*"];

/** Checks what the schema cannot, which is how the parts of the file bear on each other. */
export function resolveFleet(file: YamlFile, entry: FleetEntry, checkSources: boolean): Fleet {
  const folder = resolve(dirname(file.name));
  const intervalMs = entry.interval ?? DEFAULT_INTERVAL_MS;
  checkMemberNames(file, entry);
  const subscriptions = resolveSubscriptions(file, entry, intervalMs);
  const surroundings: Surroundings = {
    file,
    entry,
    folder,
    subscriptions,
    boards: listBoards(folder),
    checkSources,
    reportedPins: new Set(),
  };
  const devices = Object.keys(entry.devices).flatMap((name) => resolveDevice(surroundings, name) ?? []);
  const gateway = resolveGateway(file, entry, folder);
  for (const subscription of subscriptions) checkSubscription(file, entry, subscription, devices);
  checkAddresses(file, devices);
  file.check();
  rankFloors(subscriptions, devices);
  const { fleet: name, timezone, gateways, hosts } = entry;
  return {
    name,
    file: file.name,
    folder,
    intervalMs,
    timezone,
    gateways,
    hosts,
    subscriptions,
    devices,
    gateway,
    warnings: file.warnings,
  };
}

function checkMemberNames(file: YamlFile, entry: FleetEntry): void {
  const members = [...locateKeys(entry.devices, ["devices"]), ...locateAll(entry.hosts, ["hosts"])];
  checkDistinct(file, members);
  for (const { value, path } of members)
    if (RESERVED_NAMES.includes(fold(value))) file.report(path, `${quote(value)} is reserved. Choose another name.`);
}

function resolveSubscriptions(file: YamlFile, entry: FleetEntry, intervalMs: number): FleetSubscription[] {
  const names = [{ value: entry.fleet, path: ["fleet"] }, ...locateKeys(entry.subscriptions, ["subscriptions"])];
  checkDistinct(file, names);
  const limit = hostCapacity().subscriptions;
  if (names.length > limit)
    file.report(names[limit].path, `a gateway serves at most ${limit} subscriptions. Use a second fleet for the rest.`);
  const subscriptions = names.map(({ value: name }) => {
    return { name, intervalMs: entry.subscriptions[name]?.interval ?? intervalMs, floors: [] };
  });
  checkDistinct(file, locateKeys(entry.floors, ["floors"]));
  for (const name of Object.keys(entry.floors)) addFloor(file, entry, name, subscriptions);
  return subscriptions;
}

function addFloor(file: YamlFile, entry: FleetEntry, name: string, subscriptions: FleetSubscription[]): void {
  const floor = entry.floors[name];
  const path = ["floors", name];
  const reference = { value: floor.subscription ?? entry.fleet, path: [...path, "subscription"] };
  const names = subscriptions.map((subscription) => subscription.name);
  const home = subscriptions[names.indexOf(lookUp(file, reference, names, "a subscription") ?? entry.fleet)];
  const listed = locateAll(floor.voters, [...path, "voters"]);
  checkDistinct(file, listed);
  const members = [...Object.keys(entry.devices), ...entry.hosts];
  const voters = listed.map((voter) => lookUp(file, voter, members, "a device, so it cannot vote") ?? voter.value);
  const { holders = 1, lease = LEASE_INTERVALS * home.intervalMs } = floor;
  home.floors.push({ name, voters, leaseMs: lease, ...(holders > 1 && { holders }) });
  const places = home.floors.reduce((sum, one) => sum + (one.holders ?? 1), 0);
  if (places > PLACES_MAX && places - holders <= PLACES_MAX)
    file.report(
      path,
      `a subscription's floors have at most ${PLACES_MAX} holders in all. Move this one to another subscription.`,
    );
  const limit = boardCapacity().floors;
  if (home.floors.length === limit + 1)
    file.report(path, `a subscription has at most ${limit} floors. Move this one to another subscription.`);
}

/** Those with no priority must know too: it is they who count how often they are passed over. */
function rankFloors(subscriptions: FleetSubscription[], devices: FleetDevice[]): void {
  const ranked = devices.flatMap(({ outputs }) => outputs).filter(({ priority }) => priority);
  for (const floor of subscriptions.flatMap(({ floors }) => floors))
    if (ranked.some((output) => output.floor === floor.name)) floor.ranked = true;
}

function checkSubscription(file: YamlFile, entry: FleetEntry, home: FleetSubscription, devices: FleetDevice[]): void {
  const ownOf = (device: FleetDevice): FleetSubscription[] => device.subscriptions.filter((s) => s.name === home.name);
  const members = devices.filter((device) => ownOf(device).length > 0);
  const refuse = (device: FleetDevice, limit: string): void =>
    file.report(
      ["devices", device.name],
      `${quote(device.name)} does not fit: ${quote(home.name)} can have ${limit}. Put it in another subscription.`,
    );
  const extra = members[Math.max(0, MEMBERS_MAX - entry.hosts.length)];
  if (extra) refuse(extra, `${MEMBERS_MAX} members${entry.hosts.length > 0 ? ", hosts included" : ""}`);
  const canPossess = ({ role, link }: FleetDevice): boolean => role === "peer" || link.type === "tether";
  const gatewayKey = members.some(({ link }) => link.type === "w5500")
    ? 'name under "hosts"'
    : 'address under "gateways"';
  if (members.length > 0 && entry.hosts.length === 0 && !members.some(canPossess))
    file.report(
      ["devices", members[0].name],
      `nobody can send the pulse of ${quote(home.name)}: all its devices are followers, and it has no gateway. ` +
        `Give one of them "role: peer", or list a gateway's ${gatewayKey}.`,
    );
  let readings = 0;
  const overflowing = members.find(({ sensors }) => (readings += sensors.length) > READINGS_MAX);
  if (overflowing) refuse(overflowing, `${READINGS_MAX} readings`);

  const slowestMs = Math.max(home.intervalMs, ...members.flatMap(ownOf).map(({ intervalMs }) => intervalMs));
  for (const { name, voters, leaseMs } of home.floors) {
    const path: YamlPath = ["floors", name];
    const leastMs = LEASE_INTERVALS_MIN * slowestMs;
    if (leaseMs < leastMs)
      file.report(
        [...path, "lease"],
        `the lease would end between renewals. Give at least ${formatDuration(leastMs)}.`,
      );
    voters.forEach((voter, index) => {
      if (devices.some((device) => device.name === voter && !members.includes(device)))
        file.report(
          [...path, "voters", index],
          `${quote(voter)} cannot vote: it is not in ${quote(home.name)}. Add it.`,
        );
    });
  }
}

function checkAddresses(file: YamlFile, devices: FleetDevice[]): void {
  const owners = new Map<string, string>();
  for (const { name, link } of devices) {
    if (link.type !== "w5500" || !link.fixed) continue;
    const owner = owners.get(link.fixed.address);
    const cause = `${quote(name)} has the address of ${quote(owner ?? "")}, ${link.fixed.address}. Give each its own.`;
    if (owner === undefined) owners.set(link.fixed.address, name);
    else file.report(["devices", name, "link", "address"], cause);
  }
}
