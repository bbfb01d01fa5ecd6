import type { Floor } from "../../src/api/types.js";
import type { FloorChange } from "../../src/protocol/floor/floor.js";
import type { Floors, UsedFloor } from "../../src/protocol/floor/floors.js";
import { enter } from "../board/run-loop.js";
import type { Handler } from "./callbacks.js";
import { asked, notify } from "./callbacks.js";

export type { Floor };

class FloorHandle implements Floor {
  handler: Handler<"gained" | "lost" | "denied"> | undefined = undefined;

  constructor(readonly floor: UsedFloor) {}

  request(): void {
    enter();
    this.floor.request();
  }

  release(): void {
    enter();
    this.floor.release();
  }

  isHeld(): boolean {
    enter();
    return this.floor.isHeld();
  }

  fence(): number {
    enter();
    return this.floor.fence();
  }

  holder(): string {
    enter();
    return this.floor.holder();
  }

  holders(): string[] {
    enter();
    return this.floor.holders();
  }

  place(): number {
    return this.floor.place() || 0;
  }

  hasMajority(): boolean {
    enter();
    return this.floor.hasMajority();
  }

  onRequest(decide: (requester: string) => boolean): void {
    this.floor.decide = (requester) => asked(() => decide(requester));
  }

  onChange(handler: Handler<"gained" | "lost" | "denied">): void {
    if (!this.handler) listenTo(this);
    this.handler = handler;
  }
}

let handles: FloorHandle[] | undefined;

export function floorHandleOf(floor: UsedFloor): Floor {
  if (!handles) handles = [];
  for (const known of handles) if (known.floor === floor) return known;
  const handle = new FloorHandle(floor);
  handles.push(handle);
  return handle;
}

/** A subscription's floors share one listener, so each handle passes the call on. */
function listenTo(handle: FloorHandle): void {
  const floors = handle.floor.listeners as Floors;
  const earlier = floors.onChange;
  floors.onChange = (floor: UsedFloor, change: FloorChange) => {
    if (earlier) earlier(floor, change);
    if (floor === handle.floor && change !== "renewed") notify(handle.handler, change);
  };
}
