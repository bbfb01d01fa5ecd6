// The fleets that chip time is measured on. Every board has four readings, and all are powered on together.
import { packagePath } from "../../src/base/package-root.js";
import { parseFleet } from "../../src/fleet/fleet.js";
import { parseScenario } from "../scenario/parse.js";
import { castOfFleet } from "../scenario/project.js";
import type { Scenario } from "../scenario/scenario.js";

export interface Build {
  label: string;
  kind: object;
  /** The gateway is a member, and one of the count. */
  hasGateway: boolean;
}

function kindOf(board: string, pins: number[], more: object = {}): object {
  const [soil, light] = pins.map((pin) => ({ driver: "analog", pin }));
  return { board, sensors: { air: { driver: "sht30" }, soil, light }, ...more };
}

const follower = { role: "follower" };
const module = { link: { type: "w5500", pins: { sck: 18, mosi: 23, miso: 19, cs: 5, int: 4 } } };

export const WIRED: Build = {
  label: "ESP32-S3, W5500",
  kind: kindOf("waveshare_esp32s3_eth", [1, 2]),
  hasGateway: false,
};
export const FOLLOWERS: Build = {
  label: "ESP32-C3, tethered followers",
  kind: kindOf("esp32c3_supermini", [0, 1], follower),
  hasGateway: true,
};
export const BUILDS: Build[] = [
  WIRED,
  { label: "ESP32, W5500", kind: kindOf("esp32_devkit_c", [34, 35], module), hasGateway: false },
  FOLLOWERS,
  { label: "ESP32, tethered followers", kind: kindOf("esp32_devkit_c", [34, 35], follower), hasGateway: true },
];

/** A project of `size` members, its boards named from d1 on. `document` is the rest of a scenario file. */
export function fleetScenario({ kind, hasGateway }: Build, size: number, interval: string, document: object): Scenario {
  const names = Array.from({ length: size - Number(hasGateway) }, (_, i) => `d${i + 1}`);
  const devices = Object.fromEntries(names.map((name) => [name, { kind: "board" }]));
  const gateways = hasGateway ? { gateways: ["127.0.0.1"] } : {};
  const text = JSON.stringify({ version: 1, fleet: "bench", interval, ...gateways, kinds: { board: kind }, devices });
  const cast = castOfFleet(parseFleet(text, packagePath("fleet.yaml")));
  return parseScenario(JSON.stringify(document), `${size} boards`, () => cast);
}
