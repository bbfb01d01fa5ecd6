import * as ds from "@devicescript/core";
import type { SensorSource } from "../wiring.js";
import type { Chip } from "./chip.js";
import { measure } from "./chip.js";
import type { SensorClient } from "./client.js";
import { fromClient } from "./client.js";

export type Quantity = "temperature" | "humidity" | "pressure";

function clientFor(quantity: Quantity, name: string): SensorClient {
  if (quantity === "temperature") return new ds.Temperature(name);
  return quantity === "humidity" ? new ds.Humidity(name) : new ds.AirPressure(name);
}

/** A source for one quantity of a chip. A Jacdac module that is bound to the role `name` takes the chip's place. */
export function fromChip(chip: Chip, quantity: Quantity, name: string): SensorSource {
  const client = clientFor(quantity, name);
  const readModule = fromClient(client);
  return async () => (client.isBound ? await readModule() : (await measure(chip))[quantity]);
}
