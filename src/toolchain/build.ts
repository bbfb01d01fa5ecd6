import { createHash } from "node:crypto";
import { join, relative } from "node:path";
import type { TetherSettings, W5500Settings } from "../../devs/links/settings.js";
import {
  type Provision,
  PROVISION_VERSION,
  provisionSettings,
  type SettingProvision,
  TOTAL_MARK,
} from "../../devs/provision.js";
import { InputError, messageOf } from "../base/errors.js";
import { printable, quote } from "../base/words.js";
import { compile, type CompileOptions, type Firmware } from "./compile.js";
import type { Fleet, FleetDevice, FleetLink, FleetSetting } from "../fleet/model.js";
import type { Secrets } from "../fleet/secrets.js";
import { partsOf } from "./parts.js";
import { formatBytes, TooLargeError } from "./sizes.js";
import { specifierOf, wiringOf } from "./wiring.js";

export { wiringOf };

/** All that makes a board this device. */
export interface DeviceBuild extends Firmware {
  /** They hold the key and the Wi-Fi password. */
  settings: Record<string, string>;
}

const SHARE_READINGS = 'import { startMember } from "systole";\nawait startMember();\n';
const VERSION_DIGITS = 8;

/** What is compiled for a device. The simulator has its `probe` run between the wiring and the program. */
export function sourcesOf(fleet: Fleet, device: FleetDevice, probe?: string): CompileOptions {
  const generated = join(fleet.folder, ".systole", "generated");
  const entry = join(generated, "main.ts");
  const program = device.program ? `import ${specifierOf(device.program)};\n` : SHARE_READINGS;
  const probing = probe ? `import ${specifierOf(probe)};\n` : "";
  const files = {
    [entry]: `import "./wiring.js";\n${probing}${program}`,
    [join(generated, "wiring.ts")]: wiringOf(device),
    ...partsOf(device),
  };
  return { entry, files, folder: fleet.folder, title: programTitle(device) };
}

/** Devices of one kind share one compile: their names and keys are in the settings. */
export async function buildFirmware(
  fleet: Fleet,
  device: FleetDevice,
  onBuild?: (title: string) => void,
): Promise<Firmware> {
  const title = programTitle(device);
  try {
    return await compile({ ...sourcesOf(fleet, device), onBuild: () => onBuild?.(title) });
  } catch (error) {
    if (!(error instanceof TooLargeError) || device.role === "follower") throw error;
    const { codeLeft } = await compile({ ...sourcesOf(fleet, { ...device, role: "follower" }), isUnlimited: true });
    const gained = formatBytes(codeLeft - error.firmware.codeLeft);
    const outcome = codeLeft < 0 ? `have ${gained} more. Make the program shorter too` : "fit";
    throw new TooLargeError(title, error.firmware, `With "role: follower" it would ${outcome}.`);
  }
}

export async function buildDevice(fleet: Fleet, device: FleetDevice, secrets: Secrets): Promise<DeviceBuild> {
  const firmware = await buildFirmware(fleet, device);
  const version = createHash("sha256").update(firmware.bytecode).digest("hex").slice(0, VERSION_DIGITS);
  return { ...firmware, settings: settingsOf(fleet, device, secrets, version) };
}

export function settingsOf(
  fleet: Fleet,
  device: FleetDevice,
  secrets: Pick<Secrets, "key" | "wifi">,
  version: string,
): Record<string, string> {
  try {
    return provisionSettings({ ...provisionOf(device, secrets), program: version });
  } catch (error) {
    throw new InputError(printable(`${fleet.file}: ${messageOf(error)}. Use fewer voters, or shorter names.`));
  }
}

/** For messages, in place of the generated entry's path. */
export function programTitle({ name, program }: FleetDevice): string {
  return program ? `${printable(relative(".", program))} for ${quote(name)}` : `the firmware for ${quote(name)}`;
}

/** What a board is told. Of other devices it names only the voters, so adding a board changes no other's. */
export function provisionOf(device: FleetDevice, { key, wifi }: Pick<Secrets, "key" | "wifi">): Provision {
  const counters = device.sensors.filter(({ driver }) => driver === "counter");
  const stored = [...device.stored, ...counters.map(({ name }) => ({ name: name + TOTAL_MARK, value: 0 }))];
  return {
    version: PROVISION_VERSION,
    name: device.name,
    key: Buffer.from(key).toString("hex"),
    subscriptions: device.subscriptions.map((one) => ({ ...one, invited: device.invited || undefined })),
    sensors: device.sensors.map(({ name, everyMs, unit, calibrate, range }) => {
      return { name, everyMs, unit, calibrate: calibrate.length > 0 ? calibrate : undefined, range };
    }),
    outputs: device.outputs.map(({ name, floor, maxOnMs, restMs, minOnMs, priority, interlocks }) => {
      return { name, floor, maxOnMs, restMs, minOnMs, priority, interlocks };
    }),
    settings: device.settings.map(settingOf),
    ...(device.buttons.length > 0 && { buttons: device.buttons }),
    ...(stored.length > 0 && { stored }),
    link: linkSettings(device.link, wifi),
  };
}

function settingOf(setting: FleetSetting): SettingProvision {
  const { name } = setting;
  if (setting.type === "boolean") return { name, value: setting.value };
  if (setting.type === "number") return { name, value: setting.value, min: setting.min, max: setting.max };
  const { choices, value } = setting;
  return { name, value: choices.indexOf(value), min: 0, max: choices.length - 1, choices };
}

function linkSettings(link: FleetLink, wifi: Secrets["wifi"]): TetherSettings | W5500Settings | undefined {
  if (link.type === "none") return undefined;
  if (link.type === "tether") return { gateways: link.gateways, wifi };
  const { port, fixed, peers } = link;
  return { port, address: fixed && { ip: fixed.address, mask: fixed.mask, router: fixed.router }, neighbours: peers };
}
