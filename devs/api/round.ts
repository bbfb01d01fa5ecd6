import type { Round } from "../../src/api/types.js";
import { Recent } from "../../src/protocol/following/recent.js";
import type { Subscription } from "../../src/protocol/subscription.js";
import { enter } from "../board/run-loop.js";

export type { Round };

export class RoundInPlace implements Round {
  readonly number: number;
  readonly possessor: string;
  readonly receipt: boolean;
  readonly alone: boolean;
  readonly reign: number;

  constructor(readonly subscription: Subscription) {
    const round = subscription.round;
    this.number = round.number;
    this.reign = round.reign;
    this.possessor = subscription.roster.nameAt(round.possessorSlot);
    this.receipt = round.hasReceipt;
    this.alone = round.heard.count() < 2;
  }

  reading(device: string, sensor: string): number {
    return isPresent(this) ? this.subscription.round.reading(device, sensor) : NaN;
  }

  recent(device: string, sensor: string): number {
    const { member, roster } = this.subscription;
    const recent = member.recent || new Recent(member);
    const slot = roster.slotNamed(device);
    return isPresent(this) ? recent.value(slot, roster.sensorNamed(slot, sensor)) : NaN;
  }

  ageMs(device: string, sensor: string): number {
    const { roster, round } = this.subscription;
    const slot = roster.slotNamed(device);
    enter();
    return isPresent(this) ? round.ageMs(slot, roster.sensorNamed(slot, sensor)) : NaN;
  }

  isOn(device: string, output: string): boolean {
    return isPresent(this) && this.subscription.round.isOn(device, output);
  }

  heard(): string[] {
    const { roster, round } = this.subscription;
    return isPresent(this) ? roster.namesOf(round.heard) : [];
  }

  missing(): string[] {
    const { roster, round } = this.subscription;
    return isPresent(this) ? roster.namesOf(roster.members.without(round.heard)) : [];
  }

  state(): string {
    return this.subscription.round.state();
  }
}

export function isPresent(view: RoundInPlace): boolean {
  const round = view.subscription.round;
  return round.reign === view.reign && round.number === view.number;
}
