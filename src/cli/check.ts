import type { Command } from "commander";
import { measureShares } from "../../sim/shares.js";
import { InputError } from "../base/errors.js";
import { printable } from "../base/words.js";
import { BUILD_ID_LENGTH } from "../flash/build-id.js";
import { type Fleet, type FleetDevice, loadFleet } from "../fleet/fleet.js";
import { buildFirmware, settingsOf } from "../toolchain/build.js";
import { lineOf } from "../yaml/problems.js";
import { unknownNames } from "../toolchain/program-names.js";
import { formatBytes, largestParts, type Part, sizeByPart, type Sized, TooLargeError } from "../toolchain/sizes.js";

interface Flags {
  fleet: string;
  json?: boolean;
  share: boolean;
}

interface Checked {
  name: string;
  /** Below zero, it is too large. */
  codeLeft: number;
  parts: Part[];
  /** From 0 to 1, in a steady fleet. `null` if it was not measured. */
  processorShare: number | null;
}

/** As long as a real key, and as the longest network and password, so that what fits here fits with the real ones. */
const STAND_INS = { key: new Uint8Array(32), wifi: { ssid: "s".repeat(32), password: "p".repeat(63) } };

export function register(program: Command): void {
  program
    .command("check")
    .description("build every device, and show its room for code and its share of the processor")
    .option("--fleet <path>", "the fleet file, or its folder", ".")
    .option("--json", "print JSON")
    .option("--no-share", "only build, without the simulation that measures the processor")
    .action(run);
}

async function run(flags: Flags): Promise<void> {
  const fleet = loadFleet(flags.fleet, { checkSources: true });
  for (const warning of [...fleet.warnings.map(lineOf), ...unknownNames(fleet)]) console.error(`Warning: ${warning}`);
  const refusals: string[] = [];
  const devices: Checked[] = [];
  for (const device of fleet.devices) {
    const firmware = await build(fleet, device, refusals);
    devices.push({ name: device.name, codeLeft: firmware.codeLeft, parts: sizeByPart(firmware), processorShare: null });
  }
  if (flags.share && refusals.length === 0 && devices.length > 0) {
    const { shares, faults } = await measureShares(flags.fleet, announce);
    for (const device of devices) device.processorShare = shares.get(device.name) ?? null;
    for (const fault of faults) console.error(printable(`Warning: in a simulation, ${fault}`));
  }
  console.log(flags.json ? JSON.stringify({ devices }) : tableOf(devices));
  if (refusals.length > 0) throw new InputError(refusals.join("\n"));
}

function announce(title: string): void {
  console.error(printable(`Building ${title}`));
}

async function build(fleet: Fleet, device: FleetDevice, refusals: string[]): Promise<Sized> {
  settingsOf(fleet, device, STAND_INS, "0".repeat(BUILD_ID_LENGTH));
  try {
    return await buildFirmware(fleet, device, announce);
  } catch (error) {
    if (!(error instanceof TooLargeError)) throw error;
    refusals.push(error.message);
    return error.firmware;
  }
}

function tableOf(devices: Checked[]): string {
  const rows = devices.map(({ name, codeLeft, parts, processorShare: share }) => [
    printable(name),
    formatBytes(codeLeft),
    share === null ? "-" : `${(100 * share).toFixed(1)}%`,
    largestParts(parts),
  ]);
  const table = [["Device", "Code left", "Processor", "Largest, in bytes"], ...rows];
  const width = (column: number): number => Math.max(...table.map((row) => row[column].length));
  return table
    .map(([name, left, share, parts]) =>
      [name.padEnd(width(0)), left.padStart(width(1)), share.padStart(width(2)), parts].join("  "),
    )
    .join("\n");
}
