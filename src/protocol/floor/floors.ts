import type { Floor } from "./floor.js";
import type { FloorChange, Step } from "./state.js";

/** The floors that a device has in one subscription, and who listens to them. */
export class Floors {
  readonly all: Floor[] = [];
  onChange: ((floor: Floor, change: FloorChange) => void) | undefined = undefined;
  /** For traces: each step of a hand-over, with both tuples as text. */
  onMessage: ((direction: Step, name: string, from: string, to: string) => void) | undefined = undefined;

  get(name: string): Floor | undefined {
    for (const floor of this.all) if (floor.name === name) return floor;
    return undefined;
  }
}
