// A floor of several holders is that many floors of one holder, its places. Each keeps the rules on its own, so nothing
// here bears on safety. A waiter stands for every place, and takes the first that it wins.
import type { FloorConfig } from "../base/config.js";
import type { Carrier } from "../following/rider.js";
import type { Groups } from "../groups/groups.js";
import type { Floor } from "./floor.js";
import type { UsedFloor } from "./floors.js";
import { Floors } from "./floors.js";
import { Keeper } from "./keeper.js";
import type { Polling } from "./polling.js";
import { PASSES_MAX, PLACES_MAX, PRIORITY_MAX, PRIORITY_STEP_MS } from "./rules.js";
import type { FloorChange, Switched } from "./state.js";
import { holderSlot, State } from "./state.js";
import { outputsNeed } from "./tenure.js";
import { mix } from "./terms.js";

/** Half of a stamp's range, which leaves the rest for real waiting. */
const HEAD_START_MS_MAX = 1073741824;

/** The floor's outputs, as one of its places sees them. */
class Share implements Switched {
  constructor(
    private readonly floor: Places,
    private readonly place: Floor,
  ) {}

  needsFloor(): boolean {
    const held = this.floor.held;
    return (!held || held === this.place) && outputsNeed(this.floor);
  }

  /** A place calls this when it has stepped down. */
  poll(): void {
    noteHeld(this.floor);
    for (const output of this.floor.outputs) output.poll();
  }
}

function noteHeld(floor: Places): void {
  floor.held = undefined;
  for (const place of floor.places) if (!floor.held && place.state[State.Fence] !== 0) floor.held = place;
}

/** The highest among the outputs that need the floor, or -1. */
function priorityOf(floor: Places): number {
  let highest = -1;
  for (const output of floor.outputs) if (output.needsFloor()) highest = Math.max(highest, output.priority || 0);
  return highest;
}

/** Waiters are served by their tokens' ages, so a priority is a head start. An age that only grows shortens no promise. */
function claimHeadStart(floor: Places): void {
  let tokens = 0;
  for (const place of floor.places) tokens ^= place.state[State.HolderToken];
  if (floor.passes < 0) floor.sinceMs = floor.carrier.context.nowMs;
  if (floor.passes < 0 || tokens !== floor.holderTokens) floor.passes++;
  floor.holderTokens = tokens;
  const rank = Math.max(0, priorityOf(floor)) + (PRIORITY_MAX + 1) * Math.floor(floor.passes / PASSES_MAX);
  const originMs = floor.sinceMs - Math.min(rank * PRIORITY_STEP_MS, HEAD_START_MS_MAX);
  for (const place of floor.places) place.state[State.OriginMs] = Math.min(place.state[State.OriginMs], originMs);
}

function hear(floor: Places, changed: UsedFloor, change: FloorChange): void {
  if (change === "denied") floor.turn = floor.turn + 1 < floor.places.length ? floor.turn + 1 : 0;
  if (change === "gained") {
    noteHeld(floor);
    floor.passes = -1;
    for (const place of floor.places) if (place !== changed) place.release();
  }
  if (floor.listeners.onChange) floor.listeners.onChange(floor, change);
}

function seat(floor: Places, place: Floor): void {
  const holders = floor.holdersMax;
  const state = place.state;
  if (holders > 1) state[State.Terms] = ((state[State.Terms] + mix(holders)) & -PLACES_MAX) | state[State.Ordinal];
  place.outputs.push(new Share(floor, place));
  place.decide = (requester) => !floor.decide || floor.decide(requester);
  floor.places.push(place);
}

class Places implements UsedFloor {
  readonly name: string;
  readonly holdersMax: number;
  readonly places: Floor[] = [];
  readonly outputs: Switched[] = [];
  decide: ((requester: string) => boolean) | undefined = undefined;
  held: Floor | undefined = undefined;
  /** The place whose holder it asks next. */
  turn = 0;
  /** How often others have won since it began to wait, at `sinceMs`; or -1. */
  passes = -1;
  sinceMs = 0;
  holderTokens = 0;

  constructor(
    readonly carrier: Carrier,
    readonly listeners: Floors,
    private readonly config: FloorConfig,
  ) {
    this.name = config.name;
    this.holdersMax = config.holders || 1;
  }

  request(): void {
    this.reviewFor(true);
    const held = this.held;
    for (const place of this.places) if (!held || place === held) place.request();
    this.poll();
  }

  release(): void {
    for (const place of this.places) place.release();
    this.poll();
  }

  isHeld(): boolean {
    return this.fence() !== 0;
  }

  allows(isOn: boolean): boolean {
    const held = this.held;
    return !!held && held.allows(isOn);
  }

  noteSwitchedOff(): void {
    for (const place of this.places) place.noteSwitchedOff();
  }

  reviewFor(isWished: boolean): void {
    for (const place of this.places) place.reviewFor(isWished);
    this.poll();
  }

  fence(): number {
    const held = this.held;
    return held ? held.fence() : 0;
  }

  untilMs(): number {
    const held = this.held;
    return held ? held.untilMs() : 0;
  }

  place(): number | undefined {
    const held = this.held;
    return held && this.places.length > 1 ? held.state[State.Ordinal] : undefined;
  }

  holder(): string {
    return this.isHeld() ? this.carrier.context.name : this.holders()[0] || "";
  }

  holders(): string[] {
    const names: string[] = [];
    for (const place of this.places) {
      const name = place.holder();
      if (name && !names.includes(name)) names.push(name);
    }
    return names;
  }

  hasMajority(): boolean {
    return this.places[0].hasMajority();
  }

  /** Orders its waiting. It asks one holder at a time, and none while a place seems free. */
  poll(): void {
    const places = this.places;
    if (places[0].state[State.Token] === 0 || this.held) {
      this.passes = -1;
      return;
    }
    let turn = this.turn;
    // One that has won two places at once is about to release the second.
    const slots = places.map(holderSlot);
    for (let i = 0; i < slots.length; i++) if (slots[i] < 0 || slots.indexOf(slots[i]) < i) turn = -1;
    for (const place of places) place.state[State.IsShy] = place.state[State.Ordinal] === turn ? 0 : 1;
    if (this.config.ranked) claimHeadStart(this);
  }
}

function placeConfigs(configs: FloorConfig[]): FloorConfig[] {
  const places: FloorConfig[] = [];
  for (const config of configs) {
    const holders = config.holders === undefined ? 1 : config.holders;
    if (!(holders >= 1 && holders === (holders | 0) && places.length + holders <= PLACES_MAX))
      throw new RangeError(`the floor "${config.name}" needs 1 holder or more, and all floors ${PLACES_MAX} at most`);
    for (let place = 0; place < holders; place++)
      places.push({ name: config.name, voters: config.voters, leaseMs: config.leaseMs, place });
  }
  return places;
}

/** Stands in for a `Keeper` where some floor has several holders, or priorities. */
export class PlacesKeeper {
  private readonly inner = new Floors();
  private readonly keeper: Keeper;

  constructor(
    private readonly floors: Floors,
    groups: Groups,
    polling: Polling,
    configs: FloorConfig[],
  ) {
    this.keeper = new Keeper(this.inner, groups, polling, placeConfigs(configs));
    for (const config of configs) {
      const floor = new Places(polling.carrier, floors, config);
      for (const place of this.inner.all) if (place.name === config.name) seat(floor, place as Floor);
      floors.all.push(floor);
    }
    passOn(this.inner, floors);
  }

  poll(): void {
    this.inner.onMessage = this.floors.onMessage;
    for (const floor of this.floors.all) (floor as Places).poll();
    this.keeper.poll();
  }
}

function passOn(inner: Floors, floors: Floors): void {
  inner.onChange = (place, change) => hear(floors.get(place.name) as Places, place, change);
}

export function hasPlaces(configs: FloorConfig[]): boolean {
  return configs.some((config) => config.ranked || (config.holders !== undefined && config.holders !== 1));
}
