import type { Device } from "../../src/protocol/device.js";
import type { StoredConfig } from "../../src/protocol/upkeep/stored.js";
import { StoredNumbers } from "../../src/protocol/upkeep/stored.js";
import { HAS_STORED } from "./parts.js";
import { enter } from "./run-loop.js";

let numbers: StoredNumbers;

export function startStored(device: Device, configs: StoredConfig[]): void {
  numbers = new StoredNumbers(device.context, configs);
  device.attach(numbers);
}

export function storedNumbers(): StoredNumbers {
  if (!HAS_STORED) throw new RangeError("this board has no stored numbers; check the fleet file");
  enter();
  return numbers;
}
