import type { Round } from "../../src/api/types.js";
import { findId } from "../../src/protocol/base/bytes.js";
import { idOf } from "../../src/protocol/base/context.js";
import { MEMBERS_MAX } from "../../src/protocol/base/limits.js";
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
    this.receipt = round.isComplete();
    this.alone = round.heard.count() < 2;
  }

  reading(device: string, sensor: string): number {
    return isPresent(this) ? this.subscription.round.reading(device, sensor) : NaN;
  }

  ageMs(device: string, sensor: string): number {
    const platform = enter().context.platform;
    const roster = this.subscription.roster;
    const slot = roster.slotOf(idOf(platform, device));
    if (slot < 0 || !isPresent(this)) return NaN;
    return this.subscription.round.ageMs(slot, findId(roster.sensorIds(slot), idOf(platform, sensor), 4));
  }

  heard(): string[] {
    return namesOf(this, true);
  }

  missing(): string[] {
    return namesOf(this, false);
  }

  state(): string {
    return this.subscription.round.state();
  }
}

export function isPresent(view: RoundInPlace): boolean {
  const round = view.subscription.round;
  return round.reign === view.reign && round.number === view.number;
}

function namesOf(view: RoundInPlace, heard: boolean): string[] {
  const names: string[] = [];
  if (!isPresent(view)) return names;
  const roster = view.subscription.roster;
  for (let slot = 0; slot < MEMBERS_MAX; slot++)
    if (roster.members.has(slot) && view.subscription.round.heard.has(slot) === heard) names.push(roster.nameAt(slot));
  return names;
}
