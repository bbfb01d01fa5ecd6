// The naming service. The possessor's directory is the reference: each pulse names its version, and carries it after
// a change or on request. A member that finds itself filed wrongly says so in its reply, until it is put right. That
// one rule covers a new interest, a reboot, a merge and a succession, and a steady fleet adds nothing to its replies.
import type { Bytes } from "../base/bytes.js";
import { hashOf } from "../base/bytes.js";
import { Drop } from "../base/drops.js";
import { CARGO_BYTES_MAX } from "../base/limits.js";
import type { MemberSet } from "../base/member-set.js";
import { readMemberSet } from "../base/member-set.js";
import { Service } from "../following/rider.js";
import { combine, Head, isDirectory, reportOf } from "./directory.js";
import { Kind } from "./frame.js";
import type { GroupsState, Naming } from "./state.js";
import { ownKeys } from "./keys.js";

/** In a report's flags: someone lacks the pulse's directory. */
const WANTS_DIRECTORY = 1;
const VERSION_BYTES = 4;

/** With this much room free, wide members file their keys again. */
const ROOM_TO_REFILE = 64;
/** Pulses after which the directory has caught up with an announcement, even if it was overwritten on the way. */
const RECENT_PULSES = 3;

function versionOf(directory: Bytes): number {
  const isBlank = directory.length === Head.Entries && directory.getAt(Head.Cut, "i32") === 0;
  return isBlank ? 0 : hashOf(directory, Head.Wide, directory.length);
}

function adopt(naming: Naming, directory: Bytes): void {
  naming.directory = directory;
  naming.version = versionOf(directory);
  naming.mustCheck = true;
  naming.context.wakeNow();
}

function apply(naming: Naming, report: Bytes): void {
  adopt(naming, combine(naming.context.platform, naming.directory, report, true));
}

function ownReport(groups: GroupsState): Bytes {
  return reportOf(groups.naming.context.platform, groups.carrier.roster.ownSlot, ownKeys(groups));
}

function isSound(groups: GroupsState, bytes: Bytes): boolean {
  if (isDirectory(bytes)) return true;
  groups.carrier.context.drop(Drop.Malformed);
  return false;
}

export function forgetSlots(naming: Naming, changed: MemberSet): void {
  const report = naming.context.platform.alloc(Head.Entries);
  changed.write(report, Head.Reporters);
  if (changed.count() > 0) apply(naming, report);
  // They are of the old roster. Those who stay will report again.
  naming.reports = undefined;
}

/** The possessor's cargo: the directory if anyone may lack it, else its version. An empty one needs neither. */
export function publish(naming: Naming): Bytes | undefined {
  const reports = naming.reports;
  if (reports) apply(naming, reports);
  if (naming.version === 0) return undefined;
  if (naming.version !== naming.published || (reports && reports[Head.Flags] === WANTS_DIRECTORY))
    return naming.directory;
  const cargo = naming.context.platform.alloc(VERSION_BYTES);
  cargo.setAt(0, "i32", naming.version);
  return cargo;
}

function readPulse(groups: GroupsState, cargo: Bytes | undefined): void {
  const naming = groups.naming;
  if (!cargo) {
    naming.published = 0;
    if (naming.version !== 0) adopt(naming, naming.context.platform.alloc(Head.Entries));
  } else if (cargo.length === VERSION_BYTES) naming.published = cargo.getAt(0, "i32");
  else if (isSound(groups, cargo)) {
    naming.published = versionOf(cargo);
    if (naming.published !== naming.version) adopt(naming, cargo);
  }
}

function isFiledRightly(groups: GroupsState, report: Bytes): boolean {
  const naming = groups.naming;
  const directory = naming.directory;
  const isWide = readMemberSet(directory, Head.Wide).has(groups.carrier.roster.ownSlot);
  if (isWide && directory.length + ROOM_TO_REFILE <= CARGO_BYTES_MAX) return false;
  return versionOf(combine(naming.context.platform, directory, report, true)) === naming.version;
}

/** Takes in a pulse's cargo, and settles this member's report for the round. */
export function beginRound(groups: GroupsState, cargo: Bytes | undefined): void {
  const naming = groups.naming;
  naming.reports = undefined;
  if (naming.recentPulses > 0 && --naming.recentPulses === 0) naming.recent.assign(0, 0);
  readPulse(groups, cargo);
  const isCurrent = naming.published === naming.version;
  if (isCurrent && !naming.mustCheck) return;
  const report = ownReport(groups);
  if (!isCurrent) report[Head.Flags] = WANTS_DIRECTORY;
  naming.mustCheck = !isCurrent || !isFiledRightly(groups, report);
  if (naming.mustCheck) naming.reports = report;
}

export function mergeReports(groups: GroupsState, cargo: Bytes): void {
  const naming = groups.naming;
  const held = naming.reports;
  if (!isSound(groups, cargo)) return;
  if (!held) naming.reports = cargo;
  // A member's report is fixed for the round, so one that names nobody new holds nothing new.
  else if (!readMemberSet(held, Head.Reporters).covers(readMemberSet(cargo, Head.Reporters)))
    naming.reports = combine(naming.context.platform, held, cargo, false);
}

/** Tells every member of a new interest at once, so that messages sent before the next pulse find it. */
export function announce(groups: GroupsState): void {
  const carrier = groups.carrier;
  groups.naming.mustAnnounce = false;
  if (!carrier.isMember) return;
  const report = ownReport(groups);
  apply(groups.naming, report);
  report[Head.Flags] = Kind.Announcement;
  carrier.route(Service.Groups, carrier.roster.members, report);
}

export function hearAnnouncement(groups: GroupsState, fromId: number, report: Bytes): void {
  const naming = groups.naming;
  const slot = groups.carrier.roster.slotOf(fromId);
  // Under another roster the sender had another slot.
  if (!isSound(groups, report) || !readMemberSet(report, Head.Reporters).has(slot)) return;
  apply(naming, report);
  naming.recent.add(slot);
  naming.recentPulses = RECENT_PULSES;
}
