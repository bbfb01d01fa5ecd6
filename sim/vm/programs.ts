// What each simulated device is flashed with, and the hardware around it.
import { join } from "node:path";
import type { Provision } from "../../devs/provision.js";
import { PROVISION_VERSION, provisionSettings } from "../../devs/provision.js";
import { interpolate } from "../../devs/sensors/calibration.js";
import { programTitle, provisionOf, wiringOf } from "../../src/toolchain/build.js";
import { compile } from "../../src/toolchain/compile.js";
import { labelledPins } from "../../src/flash/board-config.js";
import type { Fleet, FleetDevice, FleetSensor } from "../../src/fleet/model.js";
import { InputError, messageOf } from "../../src/base/errors.js";
import { packagePath } from "../../src/base/package-root.js";
import type { Board, DeviceSpec } from "../engine.js";
import type { Setup } from "./firmware/hooks.js";
import { HEAP_BYTES } from "./heap.js";
import { withFreeHooks } from "./image.js";
import type { Hardware } from "./modules.js";
import { isRelay, isSensor, relayModule, sensorModule } from "./modules.js";

export interface Flashed {
  bytecode: Uint8Array;
  settings: Record<string, string>;
  setup: Setup;
  heapBytes: number;
}

const S2_HEAP_BYTES = 40 * 1024;
/** On a board the runtime keeps an object for each labelled pin. The VM has no pins, so its heap is cut by as much. */
const PIN_HEAP_BYTES = 144;

const firmwarePath = (name: string): string => packagePath("sim", "vm", "firmware", name);
const importOf = (path: string): string =>
  `import ${JSON.stringify(path.replaceAll("\\", "/").replace(/\.ts$/, ".js"))};\n`;

const deviceOf = ({ project, name }: DeviceSpec): FleetDevice | undefined =>
  project?.devices.find((device) => device.name === name);

/** The wiring and program that `flash` builds, with the probe in place of the link. */
function projectSources(fleet: Fleet, device: FleetDevice): Parameters<typeof compile>[0] {
  const generated = join(fleet.folder, ".systole", "generated");
  const wiring = join(generated, "wiring.ts");
  const entry = join(generated, "simulated.ts");
  const modules = [wiring, firmwarePath("probe.ts"), device.program ?? firmwarePath("scenario.ts")];
  const files = { [entry]: modules.map(importOf).join(""), [wiring]: wiringOf(device, { link: false }) };
  return { entry, files, folder: fleet.folder };
}

function provisionFor(spec: DeviceSpec): Provision {
  const { name, key, subscriptions, sensors, outputs } = spec;
  const device = deviceOf(spec);
  const own = device ? provisionOf(device, { key }) : { sensors, outputs };
  return { ...own, version: PROVISION_VERSION, name, key: Buffer.from(key).toString("hex"), subscriptions, link: {} };
}

function settingsFor(spec: DeviceSpec): Record<string, string> {
  try {
    return provisionSettings(provisionFor(spec));
  } catch (error) {
    throw new InputError(`${messageOf(error)}. Use fewer voters, or shorter names.`);
  }
}

export function heapBytesOf(device: FleetDevice): number {
  const chipBytes = device.board.chip === "esp32s2" ? S2_HEAP_BYTES : HEAP_BYTES;
  return chipBytes - PIN_HEAP_BYTES * Object.keys(labelledPins(device)).length;
}

/** By device name. Devices with the same sources share one compile. */
export async function flashAll(specs: DeviceSpec[], onBuild?: (title: string) => void): Promise<Map<string, Flashed>> {
  const compiled = new Map<string, Uint8Array>();
  const flashed = new Map<string, Flashed>();
  for (const spec of specs) {
    const device = deviceOf(spec);
    const sources =
      spec.project && device ? projectSources(spec.project, device) : { entry: firmwarePath("scenario.ts") };
    const key = JSON.stringify(sources);
    const title = device ? programTitle(device) : "the scenario firmware";
    const bytecode =
      compiled.get(key) ??
      withFreeHooks((await compile({ ...sources, title, onBuild: () => onBuild?.(title) })).bytecode);
    compiled.set(key, bytecode);
    const names = (parts: { name: string }[]): string[] => (device ? [] : parts.map(({ name }) => name));
    const { neighbours, interests } = spec;
    const hasProgram = device?.program !== undefined;
    const setup = { neighbours, interests, hasProgram, sensors: names(spec.sensors), outputs: names(spec.outputs) };
    flashed.set(spec.name, {
      bytecode,
      settings: settingsFor(spec),
      setup,
      heapBytes: device ? heapBytesOf(device) : HEAP_BYTES,
    });
  }
  return flashed;
}

/** The raw value that calibration turns into `value`. */
function rawOf(sensor: FleetSensor | undefined, value: number): number {
  if (!sensor || sensor.calibrate.length < 2) return value;
  const byValue = [...sensor.calibrate].sort((a, b) => a[1] - b[1]);
  return interpolate(byValue, 1, value);
}

/** Serves the board's sensors and relays to the program's stock clients. */
export function hardwareOf(board: Board): Hardware {
  const { spec } = board;
  return (name, serviceClass) => {
    if (isRelay(serviceClass))
      return relayModule(
        () => board.isRelayOn(name),
        (on) => board.setRelay(name, on),
      );
    if (!isSensor(serviceClass) || !spec.sensors.some((sensor) => sensor.name === name)) return undefined;
    const sensor = deviceOf(spec)?.sensors.find((sensor) => sensor.name === name);
    return sensorModule(serviceClass, () => {
      const value = board.readSensor(name);
      return value === "fail" ? undefined : rawOf(sensor, value);
    });
  };
}
