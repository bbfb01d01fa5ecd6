import type { Floor } from "./floor.js";
import type { FloorChange, Step } from "./state.js";

/** A floor as programs and outputs use it, whether it has one place or several. */
export type UsedFloor = Omit<Floor, "context" | "state" | "asking" | "plea" | "groups" | "polling" | "voters">;

/**
 * The floors that a device has in one subscription, and who listens to them.
 * @packed
 */
export class Floors {
  readonly all: UsedFloor[] = [];
  onChange: ((floor: UsedFloor, change: FloorChange) => void) | undefined = undefined;
  /** For traces: each step of a hand-over, with both tuples as text. */
  onMessage: ((direction: Step, name: string, from: string, to: string) => void) | undefined = undefined;

  get(name: string): UsedFloor | undefined {
    for (const floor of this.all) if (floor.name === name) return floor;
    return undefined;
  }
}
