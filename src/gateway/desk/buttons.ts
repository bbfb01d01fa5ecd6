import { InputError, OperationError } from "../../base/errors.js";
import { shellWord } from "../../base/words.js";
import { BUTTON_TYPE } from "../../protocol/upkeep/wire.js";
import type { Sender } from "../bridge/sender.js";
import type { Census } from "../census/census.js";
import { lookUp } from "./look-up.js";
import { absenceOf } from "./settings.js";

export interface Press {
  device: string;
  button: string;
}

/** Resolves once the device's program has the press. It is never kept for a device that is away. */
export async function press(census: Census, sender: Sender, request: Press): Promise<Press> {
  const device = lookUp(request.device, census.names(), "a device of this fleet");
  const listed = census.fleet.devices.find(({ name }) => name === device);
  if (!listed?.buttons.length) throw new InputError(`${device} has no buttons. Give it some in the fleet file`);
  const button = lookUp(request.button, listed.buttons, `a button of ${device}`);
  const home = census.homesOf(device).find(({ name }) => name === listed.subscriptions[0].name);
  if (!home) throw absenceOf(device);
  const { outcome } = await sender.send({ type: BUTTON_TYPE, body: button, to: device }, "broker", home);
  if (outcome === "acknowledged") return { device, button };
  throw new OperationError(
    `${device} did not confirm the press, so it may or may not have had it. If it is present, ` +
      `its program lacks onButton, or is older than the button. Run: systole update ${shellWord(device)}`,
  );
}
