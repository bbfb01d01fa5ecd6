// A switch that reads 1 from the moment that it closes until every member has had that reading.
import * as ds from "@devicescript/core";
import type { Subscription } from "../../src/protocol/subscription.js";
import type { SensorSource } from "../wiring.js";
import { watchPin } from "./pins.js";
import { readSoon } from "./sensors.js";

/** A receipt proves that all had the pulse, but the round's result may yet be lost to one of them. So it takes two. */
const RECEIPTS = 2;
/** A board that was cut off may be back before others are, and its receipts would say nothing of them. */
const REGROUP_ROUNDS = 6;
/** A board that stays cut off needs its switch again. */
const HELD_MS_MAX = 600000;

interface Latch {
  readonly name: string;
  isActive: boolean;
  /** When it last became active, while that is still to be told. */
  heldAtMs: number | undefined;
  /** By audience: the rounds since then that carried it and ended in a receipt. */
  receipts: number[];
}

interface Audience {
  readonly subscription: Subscription;
  hadCompany: boolean;
  regroupRounds: number;
}

const latches: Latch[] = [];
const audiences: Audience[] = [];

export function latch(pin: ds.PinBase, activeLow: boolean, name: string): SensorSource {
  const own: Latch = { name, isActive: false, heldAtMs: undefined, receipts: [] };
  latches.push(own);
  watchPin(pin, activeLow, (isActive) => {
    own.isActive = isActive;
    if (isActive) {
      own.heldAtMs = ds.millis();
      own.receipts = [];
    }
    readSoon(name);
  });
  return () => own.isActive || own.heldAtMs !== undefined;
}

function placeOf(subscription: Subscription): number {
  for (let i = 0; i < audiences.length; i++) if (audiences[i].subscription === subscription) return i;
  return audiences.push({ subscription, hadCompany: false, regroupRounds: 0 }) - 1;
}

/** When a round's view is reported. */
export function tellLatches(subscription: Subscription): void {
  const { round, context } = subscription;
  const place = placeOf(subscription);
  const audience = audiences[place];
  if (round.heard.count() > 1) {
    audience.hadCompany = true;
    if (audience.regroupRounds > 0) audience.regroupRounds--;
  } else if (audience.hadCompany) audience.regroupRounds = REGROUP_ROUNDS;
  for (const one of latches) {
    if (one.heldAtMs === undefined) continue;
    const isCarried = round.startedAtMs >= one.heldAtMs && round.reading(context.name, one.name) === 1;
    if (isCarried && round.hasReceipt && audience.regroupRounds === 0)
      one.receipts[place] = (one.receipts[place] || 0) + 1;
    let isTold = true;
    for (let i = 0; i < audiences.length; i++) if (!(one.receipts[i] >= RECEIPTS)) isTold = false;
    if (!isTold && context.nowMs < one.heldAtMs + HELD_MS_MAX) continue;
    one.heldAtMs = undefined;
    readSoon(one.name);
  }
}
