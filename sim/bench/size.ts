// How much of the runtime's room for code the firmware leaves, for each link and role.
import { packagePath } from "../../src/base/package-root.js";
import { parseFleet } from "../../src/fleet/fleet.js";
import { buildFirmware } from "../../src/toolchain/build.js";
import type { Firmware } from "../../src/toolchain/compile.js";
import type { Figure } from "./figure.js";

export interface Bed {
  link: keyof typeof BOARDS;
  role: "peer" | "follower";
  hasFloor: boolean;
  /** The code left that every release keeps, so that a program which fits always will. It may rise, and never fall. */
  promised: number;
}

const BOARDS = { "Wi-Fi": "esp32s3_devkit_m", W5500: "waveshare_esp32s3_eth" };

export const BEDS: Bed[] = [
  { link: "Wi-Fi", role: "peer", hasFloor: true, promised: 7000 },
  { link: "Wi-Fi", role: "follower", hasFloor: true, promised: 16_000 },
  { link: "Wi-Fi", role: "follower", hasFloor: false, promised: 22_000 },
  { link: "W5500", role: "peer", hasFloor: true, promised: 5000 },
  { link: "W5500", role: "follower", hasFloor: true, promised: 14_000 },
];

export const titleOf = ({ link, role, hasFloor }: Bed): string => `${link} ${role}${hasFloor ? "" : " with no floor"}`;

/** An SHT30, an analog probe, a pump, a setting and the README's program. */
export function bedEntry({ link, role, hasFloor }: Omit<Bed, "promised">): object {
  return {
    board: BOARDS[link],
    role,
    program: packagePath("devs/examples/greenhouse/bed.ts"),
    sensors: { air: { driver: "sht30" }, soil: { driver: "analog", pin: 1 } },
    outputs: { pump: { pin: 2, floor: hasFloor ? "water" : undefined } },
    settings: { dry: { default: 30 } },
  };
}

export function buildBed(kind: Bed): Promise<Firmware> {
  const bed = bedEntry(kind);
  const floors = kind.hasFloor ? { water: { voters: ["bed"] } } : undefined;
  const document = { version: 1, fleet: "size", gateways: ["127.0.0.1"], hosts: ["gateway"], floors, devices: { bed } };
  const fleet = parseFleet(JSON.stringify(document), packagePath("fleet.yaml"));
  return buildFirmware(fleet, fleet.devices[0]);
}

export async function measureSize(): Promise<Figure[]> {
  const rows: Figure["rows"] = [];
  for (const bed of BEDS) {
    const { codeLeft, bytecode } = await buildBed(bed);
    rows.push([titleOf(bed), codeLeft, bed.promised, bytecode.length]);
  }
  return [{ title: "A bed's firmware, in bytes", columns: ["Board", "Code left", "Promised", "With data"], rows }];
}
