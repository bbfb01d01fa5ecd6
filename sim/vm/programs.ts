// What each simulated device is flashed with.
import type { Provision } from "../../devs/provision.js";
import { PROVISION_VERSION, provisionSettings } from "../../devs/provision.js";
import { InputError, messageOf } from "../../src/base/errors.js";
import { packagePath } from "../../src/base/package-root.js";
import { labelledPins } from "../../src/flash/board-config.js";
import type { W5500Pins } from "../../src/fleet/model.js";
import { buildFirmware, provisionOf, sourcesOf } from "../../src/toolchain/build.js";
import { compile, type CompileOptions } from "../../src/toolchain/compile.js";
import type { DebugInfo } from "../../src/toolchain/debug-info.js";
import { partsOf } from "../../src/toolchain/parts.js";
import { busOf } from "../../src/toolchain/program-names.js";
import { outputRole, sensorRole } from "../../src/toolchain/roles.js";
import { specifierOf } from "../../src/toolchain/wiring.js";
import type { DeviceSpec, LinkSpec } from "../engine.js";
import { entryOf } from "../scenario/scenario.js";
import { WATCHED_FIELDS } from "./events.js";
import type { Setup } from "./firmware/hooks.js";
import { heapBytesOf } from "./heap.js";
import { withFreeHooks } from "./image.js";

export interface Flashed {
  bytecode: Uint8Array;
  debug: DebugInfo;
  settings: Record<string, string>;
  setup: Setup;
  heapBytes: number;
  /** GPIO numbers by label. */
  pins: Record<string, number>;
  w5500?: W5500Pins;
  hasBus: boolean;
}

const WIFI = { ssid: "simulated", password: "simulated" };
/** Stands for the version, which is as long on a board. */
const PROGRAM = "simulate";

const LISTED_W5500 = { sck: 4, mosi: 6, miso: 5, cs: 7, int: 10 };
const pinList = Object.entries(LISTED_W5500).map(([line, pin]) => `${line}: gpio(${pin})`);
/** What a listed device's wiring is, by its link. */
const LISTED_WIRING: Partial<Record<LinkSpec["type"], string>> = {
  tether: 'import { startTether } from "systole/devs/links/tether/tether.js";\nwire({ link: startTether });',
  w5500:
    'import { gpio } from "@devicescript/core";\nimport { w5500 } from "systole/devs/links/w5500/w5500.js";\n' +
    `wire({ link: w5500({ ${pinList.join(", ")} }) });`,
};

const firmwarePath = (name: string): string => packagePath("sim", "vm", "firmware", name);

function listedSources({ link, role = "peer", subscriptions, outputs }: DeviceSpec): CompileOptions {
  const [entry, wiring] = [firmwarePath("generated-main.ts"), firmwarePath("generated-wiring.ts")];
  const files = {
    [entry]: [wiring, firmwarePath("scenario.ts")].map((path) => `import ${specifierOf(path)};\n`).join(""),
    [wiring]: `import { wire } from "systole/devs/wiring.js";\n${LISTED_WIRING[link.type] ?? ""}\n`,
    [firmwarePath("kind.ts")]: "export const IS_LISTED = true;\n",
    ...partsOf({ role, subscriptions, outputs }),
  };
  return { entry, files, title: "the scenario firmware" };
}

function listedProvision({ name, key, subscriptions, sensors, outputs, link }: DeviceSpec): Provision {
  const hexKey = Buffer.from(key).toString("hex");
  const settings = link.type === "tether" ? { gateways: link.gateways, wifi: WIFI } : link.type === "w5500" ? link : {};
  return { version: PROVISION_VERSION, name, key: hexKey, subscriptions, sensors, outputs, link: settings };
}

function settingsFor(spec: DeviceSpec): Record<string, string> {
  const device = entryOf(spec);
  const own = device
    ? { ...provisionOf(device, { key: spec.key, wifi: WIFI }), program: PROGRAM }
    : listedProvision(spec);
  try {
    // The probe starts with the link, so it needs one.
    return provisionSettings({ ...own, subscriptions: spec.subscriptions, link: own.link ?? {} });
  } catch (error) {
    throw new InputError(`${messageOf(error)}. Use fewer voters, or shorter names.`);
  }
}

function hardwareFor(spec: DeviceSpec): Pick<Flashed, "heapBytes" | "pins" | "w5500" | "hasBus"> {
  const device = entryOf(spec);
  const heapBytes = heapBytesOf(spec.chip);
  const hasBus = device !== undefined && busOf(device) !== undefined;
  if (device)
    return {
      heapBytes,
      hasBus,
      pins: labelledPins(device),
      ...(device.link.type === "w5500" && { w5500: device.link.pins }),
    };
  return spec.link.type === "w5500"
    ? { heapBytes, hasBus, pins: LISTED_W5500, w5500: LISTED_W5500 }
    : { heapBytes, hasBus, pins: {} };
}

function setupFor(spec: DeviceSpec): Setup {
  const device = entryOf(spec);
  const names = (parts: { name: string }[], roleOf: (name: string) => string): Setup["sensors"] =>
    device ? [] : parts.map(({ name }) => ({ name, role: roleOf(name) }));
  const { neighbours, interests } = spec;
  const hasProgram = device?.program !== undefined;
  return {
    neighbours,
    interests,
    hasProgram,
    sensors: names(spec.sensors, sensorRole),
    outputs: names(spec.outputs, outputRole),
  };
}

/**
 * By device name. A project's board gets what `flash` builds, with the probe added. Devices with the same sources share
 * one compile.
 */
export async function flashAll(specs: DeviceSpec[], onBuild?: (title: string) => void): Promise<Map<string, Flashed>> {
  const compiled = new Map<string, Pick<Flashed, "bytecode" | "debug">>();
  const flashed = new Map<string, Flashed>();
  for (const spec of specs) {
    const device = entryOf(spec);
    const probe = spec.hasNoProbe ? undefined : firmwarePath("probe.ts");
    const own = spec.project && device && sourcesOf(spec.project, device, probe);
    const sources = own ?? listedSources(spec);
    const key = JSON.stringify(sources.files);
    let firmware = compiled.get(key);
    if (!firmware) {
      const built = await compile({
        ...sources,
        isUnlimited: true,
        watched: WATCHED_FIELDS,
        onBuild: () => onBuild?.(sources.title ?? ""),
      });
      const bytecode = withFreeHooks(built.bytecode);
      compiled.set(key, (firmware = { bytecode, debug: built.debug }));
      // Only the build that `flash` makes can say whether the probe alone is what does not fit.
      if (spec.project && device && built.codeLeft < 0) await buildFirmware(spec.project, device);
    }
    flashed.set(spec.name, { ...firmware, settings: settingsFor(spec), setup: setupFor(spec), ...hardwareFor(spec) });
  }
  return flashed;
}
