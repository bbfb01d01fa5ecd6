import type { Action as PageAction } from "../../src/view/feed.js";
import { readHardwareEvent } from "../scenario/hardware-events.js";
import { checkType, lookUp } from "../scenario/names.js";
import { type Action, type LinkSettings, subscriptionNames } from "../scenario/scenario.js";
import type { EventEntry } from "../scenario/schema.js";
import type { Simulation } from "../simulation.js";

function refuse(message: string): never {
  throw new Error(message);
}

/** As YAML would read it. A setting's choice stays text, even if it is made of digits. */
function valueOf({ verb, value }: { verb: string; value: string }): string | number {
  return verb !== "set" && value.trim() !== "" && Number.isFinite(Number(value)) ? Number(value) : value;
}

/**
 * The scenario event that does what the page asks. Throws if it names something that the fleet lacks. `network` is how
 * the links are set now.
 */
export function actionOf(
  asked: PageAction,
  { scenario, world }: Simulation,
  network: LinkSettings,
): Action | undefined {
  const names = scenario.devices.map(({ name }) => name);
  const device = (name: string): string => lookUp(name, [...names, "possessor", "holder"], "a device", refuse);
  const within = (name?: string): { subscription?: string } => ({
    subscription: name && lookUp(name, subscriptionNames(scenario.devices), "a subscription", refuse),
  });
  switch (asked.verb) {
    case "look":
      return undefined;
    case "set":
    case "sensor":
    case "pin":
    case "press": {
      const name = lookUp(asked.device, names, "a device", refuse);
      const entry = asked.verb === "press" ? { button: asked.name } : { set: { [asked.name]: valueOf(asked) } };
      const owners = scenario.devices.filter((one) => one.name === name);
      const verb = asked.verb === "set" ? "setting" : asked.verb;
      return readHardwareEvent(verb, entry as EventEntry as Required<EventEntry>, name, owners, (_, cause) =>
        refuse(cause),
      );
    }
    case "split": {
      const side = [...new Set(asked.devices.map(device))];
      if (names.every((name) => side.includes(name))) refuse("That is every device. Leave some on the other side.");
      return { verb: "partition", sides: [side] };
    }
    case "crash":
      return { verb: "crash", device: device(asked.device) };
    case "restart": {
      const isOff = world.boards[names.indexOf(device(asked.device))]?.state === "off";
      return { verb: isOff ? "start" : "reboot", device: device(asked.device) };
    }
    case "cut":
      return { verb: "cut", ends: [device(asked.device), device(asked.peer)] };
    case "heal":
      return { verb: "heal" };
    case "loss":
      return { verb: "network", ...network, loss: asked.loss };
    case "send": {
      const { type, body, reliability, by = "possessor", subscription } = asked;
      const message = { type: checkType(type, refuse), body, reliability };
      return { verb: "send", device: device(by), ...message, ...within(subscription) };
    }
    default: {
      const { verb, by = "possessor", subscription } = asked;
      return { verb, device: device(asked.device), by: device(by), ...within(subscription) };
    }
  }
}
