// A member's ways in: its frames, its synapses' comings and goings, and its polls.
import type { Bytes } from "../base/bytes.js";
import { Frame } from "../base/frames.js";
import type { Synapse } from "../synapse/synapse.js";
import { Need } from "../synapse/synapse.js";
import { pollAssertions, receiveVerdict } from "./assertions.js";
import { askAround, receiveBeacon, sendBeacon } from "./beacons.js";
import type { Edge } from "./edges.js";
import { Tie } from "./edges.js";
import { pollExchange, receiveReply, restUntilMs } from "./exchange.js";
import type { Member } from "./member.js";
import { Standing } from "./member.js";
import { receivePulse, seat } from "./pulses.js";
import { receiveRemovals, spreadRemovals } from "./removal-gossip.js";
import { receiveRosterPage } from "./roster-transfer.js";
import { receiveRouted } from "./router.js";
import { reconsider } from "./standing.js";
import { noteWork } from "./strain.js";

/** How often in a beat a member asks for a pulse that is overdue. Where time is short, it asks each neighbour once. */
const ASKS_A_BEAT = 3;
/** Missed rounds after which a member is worth a new synapse. */
const DOUBTFUL_ROUNDS = 2;
/** Rounds for which a roster must have stood before outsiders are worth one. Until then they may be on their way in. */
const SETTLED_ROUNDS = 2;

function actOnRemovals(member: Member): void {
  if (spreadRemovals(member)) reconsider(member);
}

/** False if the frame is malformed. */
export function receiveFrame(member: Member, synapse: Synapse, frame: Bytes): boolean {
  const edge = member.exchange.table[synapse.index];
  const kind = frame[0];
  if (kind === Frame.Reply) return receiveReply(member, edge, frame);
  if (kind === Frame.Pulse) return receivePulse(member, edge, frame);
  let isSound = kind <= Frame.Routed;
  if (kind === Frame.Beacon) isSound = receiveBeacon(member, edge, frame);
  else if (kind === Frame.Routed) isSound = receiveRouted(member, edge, frame);
  else if (kind === Frame.Verdict) isSound = receiveVerdict(member, frame);
  else if (kind === Frame.RosterPage) isSound = receiveRosterPage(member, edge, frame);
  else if (kind === Frame.Removals) isSound = receiveRemovals(member, edge, frame);
  else if (kind === Frame.Absent) edge.tie = Tie.Out;
  else if (member.leader) isSound = member.leader.takeFrame(edge, frame);
  actOnRemovals(member);
  return isSound;
}

export function openEdge(member: Member, synapse: Synapse): void {
  const exchange = member.exchange;
  const edge = exchange.table[synapse.index];
  if (exchange.edges.indexOf(edge) < 0) exchange.edges.push(edge);
  seat(member, edge);
  sendBeacon(member, edge, 0);
}

function without(edges: Edge[], gone: Edge): Edge[] {
  const rest: Edge[] = [];
  for (const edge of edges) if (edge !== gone) rest.push(edge);
  return rest;
}

/** The synapse closed, or its peer restarted. */
export function closeEdge(member: Member, synapse: Synapse): void {
  const exchange = member.exchange;
  const edge = exchange.table[synapse.index];
  exchange.edges = without(exchange.edges, edge);
  exchange.active = without(exchange.active, edge);
  exchange.stopAwaiting(edge);
  edge.slot = -1;
  edge.tie = Tie.None;
  edge.flags = 0;
  edge.knownLow = 0;
  edge.knownHigh = 0;
  if (edge === exchange.parent) exchange.parent = undefined;
  if (member.leader) member.leader.forgetEdge(edge);
}

export function needOf(member: Member, synapse: Synapse): Need {
  const edge = member.exchange.table[synapse.index];
  if (edge.tie === Tie.Out) return Need.Spare;
  if (edge === member.exchange.parent || edge.tie === Tie.Child) return Need.Vital;
  if (!member.hearsPossessor() || !member.round.heard.has(edge.slot)) return Need.Vital;
  return edge.tie === Tie.MovableChild ? Need.Replaceable : Need.Spare;
}

/** True if a synapse to this device could bring a pulse, join two rosters or reach a silent member. */
export function wantsSynapse(member: Member, peerId: number): boolean {
  const roster = member.roster;
  if (!member.hearsPossessor()) return member.standing !== Standing.Out;
  if (!member.leader) return false;
  const slot = roster.slotOf(peerId);
  return slot < 0 ? member.round.number - roster.sinceRound >= SETTLED_ROUNDS : roster.silence[slot] >= DOUBTFUL_ROUNDS;
}

/** While no pulse comes, a device asks around. In the end a peer founds or claims, and a follower goes on alone. */
function seek(member: Member): void {
  const context = member.context;
  const gapMs = member.isMember ? member.beatMs / ASKS_A_BEAT : member.waitMs;
  if (context.isDue(member.askedAtMs + gapMs)) {
    member.askedAtMs = context.nowMs;
    context.wake(context.nowMs + gapMs);
    noteWork(member);
    const isSparing = member.isMember && member.exchange.isSparing && member.exchange.edges.length > ASKS_A_BEAT;
    askAround(member, isSparing ? ASKS_A_BEAT : 1);
  }
  if (member.leader) member.leader.succeed();
  if (member.whileAlone) member.whileAlone(member);
}

export function pollMember(member: Member): void {
  const { context, leader } = member;
  // One verdict a poll, since a board has few steps in a turn.
  if (member.assertions.length > 0 && pollAssertions(member)) return context.wakeNow();
  actOnRemovals(member);
  if (!leader || !leader.pollReign()) {
    member.pulseAtMs = Infinity;
    if (member.isMember ? context.nowMs >= restUntilMs(member) : member.standing === Standing.Seeking) seek(member);
  }
  context.setAlarm(member.alarm, Infinity);
  if (member.isMember) pollExchange(member);
  if (member.isMember) member.hasReached(restUntilMs(member));
}
