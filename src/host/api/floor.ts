import type { UsedFloor } from "../../protocol/floor/floors.js";
import type { HostDevice } from "../host-device.js";
import type { Callbacks } from "./callbacks.js";
import type { Floor } from "./types.js";

export function floorHandle(host: HostDevice, floor: UsedFloor, callbacks: Callbacks): Floor {
  let onChange: Parameters<Floor["onChange"]>[0] | undefined;
  host.on("floor", (changed, change) => {
    if (changed === floor && change !== "renewed") void callbacks.notify(onChange, change);
  });
  return {
    request: () => host.call(() => floor.request()),
    release: () => host.call(() => floor.release()),
    isHeld: () => host.call(() => floor.isHeld()),
    fence: () => host.call(() => floor.fence()),
    holder: () => host.call(() => floor.holder()),
    holders: () => host.call(() => floor.holders()),
    place: () => floor.place() ?? 0,
    hasMajority: () => host.call(() => floor.hasMajority()),
    onRequest: (decide) => void (floor.decide = (requester) => callbacks.ask(() => decide(requester))),
    onChange: (handler) => void (onChange = handler),
  };
}
