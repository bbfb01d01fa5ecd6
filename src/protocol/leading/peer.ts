import type { Bytes } from "../base/bytes.js";
import { Frame } from "../base/frames.js";
import { MEMBERS_MAX } from "../base/limits.js";
import type { MemberSet } from "../base/member-set.js";
import { BlockAt, BlocksAt } from "../following/blocks.js";
import type { Edge } from "../following/edges.js";
import type { Leader } from "../following/leader.js";
import { bringSide, receiveAssertion, receiveRosterRequest } from "./admission.js";
import { decide } from "./decisions.js";
import { forwardFrame } from "./forwarding.js";
import { depart, pollHandover, receiveHandover } from "./handover.js";
import type { Lead } from "./lead.js";
import { pollMotor } from "./possessor.js";
import { chase, hearChild, hearLate, noteFollowers, offerPulse, receiveAlive, relayTo } from "./relay.js";
import { deferFounding, listenFirst, succeed } from "./succession.js";

/**
 * Joins this folder to the member beneath it.
 * @packed
 */
export class Peer implements Leader {
  constructor(private readonly lead: Lead) {}

  isPossessing(): boolean {
    const possessor = this.lead.possessor;
    return possessor !== undefined && possessor.pulses > 0;
  }

  turnRound(): void {
    const lead = this.lead;
    if (!lead.member.round.hasReceipt) noteFollowers(lead);
    lead.wasLate = false;
    lead.late.assign(0, 0);
  }

  relayTo(edge: Edge, wasMet: boolean): void {
    relayTo(this.lead, edge, wasMet);
  }

  chase(edge: Edge): void {
    chase(this.lead, edge);
  }

  noteWays(edge: Edge, blocks: Bytes): void {
    for (let row: number = BlocksAt.First; row < blocks.length; row += BlockAt.Next)
      this.lead.via.fillAt(blocks[row + BlockAt.Slot], blocks[row + BlockAt.Slots], edge.synapse.index + 1);
  }

  hearChild(edge: Edge, reply: Bytes): void {
    hearChild(this.lead.member, edge, reply);
  }

  hearLate(edge: Edge, reply: Bytes): void {
    hearLate(this.lead, edge, reply);
  }

  finishRound(): void {
    noteFollowers(this.lead);
  }

  forwardFrame(frame: Bytes, to: MemberSet, from: Edge | undefined): void {
    forwardFrame(this.lead, frame, to, from);
  }

  takeFrame(edge: Edge, frame: Bytes): boolean {
    if (frame[0] === Frame.Alive) return receiveAlive(this.lead, frame);
    if (frame[0] === Frame.Assertion) return receiveAssertion(this.lead, edge, frame);
    return frame[0] === Frame.RosterRequest && receiveRosterRequest(this.lead.member, edge, frame);
  }

  takeHandover(fromId: number, payload: Bytes): boolean {
    return receiveHandover(this.lead, fromId, payload);
  }

  offerPulse(edge: Edge): void {
    offerPulse(this.lead.member, edge);
  }

  bringSide(edge: Edge): void {
    bringSide(this.lead.member, edge);
  }

  deferFounding(waitMs: number): void {
    deferFounding(this.lead, waitMs);
  }

  decideFrame(assertion: Bytes): number {
    return decide(this.lead, assertion);
  }

  forgetSlots(changed: MemberSet): void {
    this.lead.followers.subtract(changed);
    for (let slot = changed.next(0); slot < MEMBERS_MAX; slot = changed.next(slot + 1)) this.lead.via[slot] = 0;
  }

  forgetEdge(edge: Edge): void {
    const via = this.lead.via;
    const way = edge.synapse.index + 1;
    for (let slot = via.indexOf(way, 0); slot >= 0; slot = via.indexOf(way, slot)) via[slot] = 0;
  }

  listenFirst(): void {
    listenFirst(this.lead);
  }

  succeed(): void {
    succeed(this.lead);
  }

  depart(): void {
    if (this.lead.possessor) depart(this.lead, this.lead.possessor);
  }

  abdicate(): void {
    this.lead.possessor = undefined;
  }

  pollReign(): boolean {
    const lead = this.lead;
    const possessor = lead.possessor;
    if (!possessor) return false;
    if (possessor.handover) pollHandover(lead, possessor, possessor.handover);
    if (lead.possessor === possessor) pollMotor(lead, possessor);
    return true;
  }
}
