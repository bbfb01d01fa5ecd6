import { packagePath } from "../base/package-root.js";
import type { FleetDevice } from "../fleet/model.js";
import type { FloorConfig } from "../protocol/base/config.js";
import { hasPlaces } from "../protocol/floor/places.js";
import type { RuledOutputConfig } from "../protocol/floor/ruled-output.js";
import { entriesOf, mayPrint, mayUseTime } from "./program-names.js";

type Extras = Pick<FleetDevice, "program" | "timezone" | "sensors" | "settings" | "buttons" | "stored">;

export interface Carrying extends Partial<Extras> {
  role: "peer" | "follower";
  subscriptions: { floors?: FloorConfig[] }[];
  outputs?: RuledOutputConfig[];
}

/** The generated module that decides which parts of the protocol a board links, by its path. */
export function partsOf(device: Carrying): Record<string, string> {
  const { role, subscriptions, program, outputs = [], sensors = [], settings = [], buttons = [], stored = [] } = device;
  const floors = subscriptions.flatMap((subscription) => subscription.floors ?? []);
  const constants = {
    IS_PEER: role === "peer",
    HAS_FLOORS: floors.length > 0,
    HAS_ONE_SUBSCRIPTION: subscriptions.length === 1,
    HAS_PLACES: hasPlaces(floors),
    HAS_OUTPUT_RULES: outputs.some(({ minOnMs, priority, interlocks }) => minOnMs || priority || interlocks),
    HAS_TIME: device.timezone !== undefined && program !== undefined && mayUseTime(program),
    HAS_STORED: stored.length > 0 || sensors.some(({ driver }) => driver === "counter"),
    HAS_CHOICES: settings.some(({ type }) => type === "choice"),
    HAS_BUTTONS: buttons.length > 0,
    HAS_RANGES: sensors.some(({ range }) => range),
    HAS_LATCHES: sensors.some((sensor) => sensor.driver === "switch" && sensor.latch),
    HAS_LOGS: entriesOf({ program, sensors }).some(mayPrint),
  };
  const lines = Object.entries(constants).map(([name, value]) => `export const ${name} = ${value};\n`);
  return { [packagePath("devs", "board", "parts.ts")]: lines.join("") };
}
