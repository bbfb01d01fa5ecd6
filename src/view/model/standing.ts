import { BUTTON_TYPE } from "../../protocol/upkeep/wire.js";
import type { Strain } from "../feed.js";
import { type Column, columnsOf, isOver, reachedBy } from "./columns.js";
import { isCut, neighboursOf } from "./cuts.js";
import { type Device, type Fault, type Hold, isInForce, Mark, named } from "./picture.js";
import type { Picture, Round, Subscription } from "./picture.js";
import { compareNames, formatReading, isUnlisted, sensorLabel } from "./words.js";

/** A possessor whose next pulse is this many waits late is no longer shown as one. */
const OVERDUE_WAITS = 2;

export type Role = "possessor" | "member" | "silent" | "added" | "outside" | "missing" | "off";

export const ROLE_WORDS: Record<Role, string> = {
  possessor: "possessor",
  member: "member",
  silent: "missed the last pulse",
  added: "added, but has not answered",
  outside: "not a member",
  missing: "missing",
  off: "off",
};

export interface Member {
  name: string;
  role: Role;
  /** Why it is not there, or what else is wrong, as a sentence. */
  problem: string | undefined;
  faults: Fault[];
  floors: string[];
  outputsOn: string[];
  /** From the last round that is over. Empty if it was not heard then. */
  readings: { sensor: string; value: number | null; unit: string }[];
}

/** A possessor, and the devices whose last pulse was its own. */
export interface Side {
  possessor: string;
  devices: string[];
}

/** How a subscription stands now: what the page, the tree and the status bar all show. */
export interface Standing {
  /** Each possessor's latest round, largest roster first. Several after a split, none during a succession. */
  reigns: Round[];
  /** One for each reign, largest first. */
  sides: Side[];
  columns: Column[];
  /** Every device that has to do with the subscription, by name. */
  members: Member[];
  /** The names of those that a pulse should reach: all but one that was only added. */
  expected: string[];
  rosterSize: number;
  /** Set while it runs slower than its interval. */
  slowed: (Strain & { waitMs: number }) | undefined;
  floors: { name: string; holds: Hold[] }[];
  groups: { type: string; devices: string[] }[];
}

export function isThere({ role }: Member): boolean {
  return role === "possessor" || role === "member" || role === "silent";
}

export function standingOf(picture: Picture, subscription: Subscription, nowMs: number): Standing {
  const reigns = reignsOf(picture, subscription, nowMs);
  const columns = columnsOf(subscription, nowMs);
  const current = reigns.length > 0 ? reigns : subscription.rounds.slice(-1);
  const roster = new Set(current.flatMap((round) => round.members));
  const holds = subscription.holds.filter((hold) => isInForce(hold, nowMs));
  const known = knownNames(picture, subscription);

  const members = [...new Set([...known, ...roster])].sort(compareNames).map((name): Member => {
    const device = named(picture.devices, name);
    const isPossessor = reigns.some((round) => round.possessor === name);
    const inRounds = isPossessor ? "possessor" : known.has(name) ? roleOf(name, roster, columns) : "added";
    const role = isOff(device) ? "off" : device?.facts?.isPresent === false ? "missing" : inRounds;
    const member: Member = {
      name,
      role,
      problem: device?.facts?.problem ?? problemOf(picture, subscription, name, role),
      faults: device?.faults ?? [],
      floors: holds.filter(({ holder }) => holder === name).map((hold) => hold.name),
      outputsOn: role === "missing" ? [] : (device?.outputsOn ?? []),
      readings: [],
    };
    return isThere(member) ? { ...member, readings: readingsOf(picture, name, columns, nowMs) } : member;
  });
  const present = members.filter(isThere).map(({ name }) => name);
  const floorNames = [...new Set(subscription.holds.map(({ name }) => name))].sort(compareNames);
  const last = reigns.length > 0 ? columns.findLast(({ lead }) => lead.isClosed)?.lead : undefined;
  return {
    reigns,
    sides: sidesOf(subscription, reigns, present, nowMs),
    columns,
    members,
    expected: members.filter(({ role }) => role !== "added").map(({ name }) => name),
    rosterSize: roster.size,
    slowed: last?.slowed ? { ...last.slowed, waitMs: last.waitMs } : undefined,
    floors: floorNames.map((name) => ({ name, holds: holds.filter((hold) => hold.name === name) })),
    groups: groupsOf(subscription, present),
  };
}

/** A simulated device that has never started is off too. */
function isOff(device: Device | undefined): boolean {
  return Boolean(device?.isOff || (device?.facts && device.facts.isPresent === undefined && !device.isWatched));
}

/** Those that are meant for the subscription, and those that have been heard in it. */
function knownNames({ devices, subscriptions }: Picture, subscription: Subscription): Set<string> {
  const heard = heardIn(subscription);
  const heardElsewhere = subscriptions.filter((other) => other !== subscription).map(heardIn);
  const isMeant = ({ name, facts, isWatched }: Device): boolean =>
    facts
      ? subscription.name === "" || facts.subscriptions.length === 0 || facts.subscriptions.includes(subscription.name)
      : isWatched && !heardElsewhere.some((names) => names.has(name));
  return new Set([...heard, ...devices.filter(isMeant).map(({ name }) => name)]);
}

function heardIn({ rounds }: Subscription): Set<string> {
  const heard = new Set<string>();
  for (const { members, marks } of rounds) members.forEach((name, index) => marks[index] & Mark.Got && heard.add(name));
  return heard;
}

function reignsOf(picture: Picture, subscription: Subscription, nowMs: number): Round[] {
  const reigns: Round[] = [];
  const inLaterRound = new Set<string>();
  for (const round of recentRounds(subscription, nowMs)) {
    const isReigning = !inLaterRound.has(round.possessor) && !named(picture.devices, round.possessor)?.isOff;
    if (isReigning) reigns.push(round);
    for (const name of reachedBy(round)) inLaterRound.add(name);
  }
  return reigns.sort((a, b) => b.members.length - a.members.length);
}

/** The latest first. */
function recentRounds({ rounds }: Subscription, nowMs: number): Round[] {
  return rounds.filter((round) => nowMs <= round.atMs + OVERDUE_WAITS * round.waitMs).reverse();
}

function sidesOf(subscription: Subscription, reigns: Round[], present: string[], nowMs: number): Side[] {
  const followed = new Map<string, string>();
  for (const round of recentRounds(subscription, nowMs).reverse())
    for (const name of reachedBy(round)) followed.set(name, round.possessor);
  return reigns
    .map(({ possessor }) => ({ possessor, devices: present.filter((name) => followed.get(name) === possessor) }))
    .sort((a, b) => b.devices.length - a.devices.length || compareNames(a.possessor, b.possessor));
}

function roleOf(name: string, roster: Set<string>, columns: Column[]): Role {
  if (!roster.has(name)) return "outside";
  const outcomes = columns.slice(-2).map((column) => column.cells.get(name)?.outcome);
  const last = outcomes.findLast((outcome) => outcome !== "waiting");
  return last === "missed" || last === "off" ? "silent" : "member";
}

/** What the events themselves tell, where no gateway has a diagnosis. */
function problemOf(picture: Picture, { removed }: Subscription, name: string, role: Role): string | undefined {
  const device = named(picture.devices, name);
  if (role === "added") return `${name} was added, but no device of that name has answered.`;
  if (role === "off") {
    if (!device?.isWatched) return `${name} is missing: it has not started.`;
    return `${name} is missing: ${device.hasPanicked ? "it panicked, and will start again" : "it is off"}.`;
  }
  if (role === "possessor" && device?.facts?.obstacle)
    return `${name} is apart from the fleet: ${device.facts.obstacle}.`;
  if (role !== "outside" || device?.facts?.isPresent) return undefined;
  const peers = neighboursOf(picture, name);
  const cause = removed.includes(name)
    ? "it was removed. Add it to take it back"
    : peers.length > 0 && peers.every((peer) => isCut(picture, name, peer))
      ? "all its links are cut"
      : device?.facts?.isInvited
        ? "it joins only when invited. Add it"
        : (device?.facts?.obstacle ?? "it is in no roster now");
  return `${name} is missing: ${cause}.`;
}

function readingsOf(picture: Picture, name: string, columns: Column[], nowMs: number): Member["readings"] {
  for (const column of columns.slice(-2).reverse()) {
    const cell = column.cells.get(name);
    if (!cell) continue;
    const { round, index, outcome } = cell;
    const values = round.readings[index];
    if (outcome === "missed" || nowMs > round.atMs + (OVERDUE_WAITS + 1) * round.waitMs) break;
    if (!values) continue;
    return Object.entries(values)
      .sort(([a], [b]) => Number(isUnlisted(a)) - Number(isUnlisted(b)))
      .map(([sensor, value]) => ({ sensor: sensorLabel(sensor), value, unit: unitOf(picture, name, sensor) }));
  }
  return [];
}

export function unitOf(picture: Picture, device: string, sensor: string): string {
  const units = named(picture.devices, device)?.units ?? {};
  return Object.hasOwn(units, sensor) ? units[sensor] : "";
}

function groupsOf(subscription: Subscription, present: string[]): Standing["groups"] {
  const interests = subscription.interests.filter(({ device }) => present.includes(device));
  const types = [...new Set(interests.flatMap((entry) => entry.types))]
    .filter((type) => type !== BUTTON_TYPE)
    .sort(compareNames);
  return types.map((type) => {
    const devices = interests.filter((entry) => entry.types.includes(type)).map((entry) => entry.device);
    return { type, devices: devices.sort(compareNames) };
  });
}

/** Those that the last pulse that is over has reached, of all that it should have. */
export function reachOf({ columns, expected }: Standing, nowMs: number): string[] | undefined {
  const last = columns.findLast(({ lead }) => isOver(lead, nowMs))?.lead;
  return last && reachedBy(last).filter((name) => expected.includes(name));
}

/** Its role, floors, outputs and readings, as short phrases. */
export function describeMember(member: Member): string[] {
  return [
    ROLE_WORDS[member.role],
    ...member.floors.map((floor) => `holds the floor ${floor}`),
    ...member.outputsOn.map((output) => `${output} on`),
    ...member.readings.map(({ sensor, value, unit }) => `${sensor} ${formatReading(value, unit)}`),
  ];
}
