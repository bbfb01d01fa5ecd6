import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { parseFleet } from "../../src/fleet/fleet.js";

export const KEY = "00112233445566778899aabbccddeeff".repeat(2);

export const GREENHOUSE = `version: 1
fleet: greenhouse
interval: 2s
gateways: [pi.lan, nas.lan]
floors:
  water: { voters: [bed-1, bed-2, tank] }
kinds:
  bed:
    board: esp32_devkit_c
    program: bed.ts
    sensors:
      air: { driver: sht30, every: 10s }
      soil: { driver: analog, pin: 34, unit: "%", calibrate: [[0.82, 0], [0.35, 100]] }
    outputs:
      pump: { pin: 26, activeLow: true, floor: water, maxOn: 2m, rest: 20m }
    settings:
      dry: { default: 30, min: 10, max: 60 }
devices:
  bed-1: { kind: bed }
  bed-2: { kind: bed, settings: { dry: 40 } }
  tank: # no program: it only shares its readings
    board: esp32c3_supermini
    sensors:
      level: { driver: analog, pin: 3 }
`;

const root = mkdtempSync(join(tmpdir(), "systole-fleet-"));
process.on("exit", () => rmSync(root, { recursive: true, force: true }));

/** A new folder that holds these files. */
export function folderWith(files = {}) {
  const folder = mkdtempSync(join(root, "p"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

export function parse(text) {
  return parseFleet(text, join(root, "fleet.yaml"));
}

/** What flashing says, kept for a test to read. */
export function quietProgress() {
  const warnings = [];
  return { warnings, step() {}, output() {}, warn: (text) => warnings.push(text) };
}

/** It has the marks and checksums of a runtime image, and no code. */
export function standInRuntime(chipId = 0, imageOffset = 0x1000) {
  const image = Buffer.alloc(0x11000, 0x5a);
  for (const part of [image, image.subarray(0x10000 - imageOffset)]) {
    // A header, one segment of four equal bytes, padding, the checksum and the digest.
    part.fill(0, 0, 48).fill(7, 32, 36).set([0xe9, 1]);
    part.writeUInt16LE(chipId, 12);
    Object.assign(part, { 23: 1, 28: 4, 47: 0xef });
    part.set(createHash("sha256").update(part.subarray(0, 48)).digest(), 48);
  }
  image.writeUInt16LE(0x50aa, 0x8000 - imageOffset);
  return image;
}
