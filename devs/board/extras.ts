// The parts that only some boards carry.
import type { Device } from "../../src/protocol/device.js";
import { startButtons } from "../api/buttons.js";
import { keepChoices } from "../api/choices.js";
import type { Provision } from "../provision.js";
import { HAS_BUTTONS, HAS_CHOICES, HAS_STORED, HAS_TIME } from "./parts.js";
import { startStored } from "./stored.js";
import { startClock } from "./time.js";

/** Call it after the subscriptions, while the records are there. */
export function startExtras(device: Device, provision: Provision): void {
  if (HAS_TIME) startClock(device.subscriptions[0]);
  if (HAS_STORED) startStored(device, provision.stored || []);
  if (HAS_CHOICES) keepChoices(provision.settings || []);
  if (HAS_BUTTONS) startButtons(device.subscriptions[0].groups, provision.buttons || []);
}
