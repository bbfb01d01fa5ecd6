// How much of the runtime's room for code the firmware takes.
import { buildDevice } from "../../src/toolchain/build.js";
import { parseFleet } from "../../src/fleet/fleet.js";
import { CODE_BYTES_MAX, codeEnd } from "../../src/toolchain/linker/image.js";
import { packagePath } from "../../src/base/package-root.js";
import type { Figure } from "./figure.js";

const BOARDS = { "Wi-Fi": "esp32s3_devkit_m", W5500: "waveshare_esp32s3_eth" };
const soil = { driver: "analog", pin: 1 };
const bed = { program: packagePath("devs/examples/greenhouse/bed.ts"), outputs: { pump: { pin: 2 } } };
const DEVICES = {
  "No program, one analogue pin": { sensors: { soil } },
  "The README's program, a pin, an SHT30 and a relay": { ...bed, sensors: { soil, air: { driver: "sht30" } } },
  "The same with an AHT20 and a BME680": {
    ...bed,
    sensors: { soil, air: { driver: "sht30" }, shed: { driver: "aht20" }, gas: { driver: "bme680" } },
  },
};

export async function measureSize(): Promise<Figure[]> {
  const rows: Figure["rows"] = [];
  for (const [link, board] of Object.entries(BOARDS))
    for (const [label, device] of Object.entries(DEVICES)) {
      const document = { version: 1, fleet: "size", gateways: ["127.0.0.1"], devices: { a: { board, ...device } } };
      const fleet = parseFleet(JSON.stringify(document), packagePath("fleet.yaml"));
      const { bytecode } = await buildDevice(fleet, fleet.devices[0], { key: Buffer.alloc(32) });
      const codeBytes = codeEnd(Buffer.from(bytecode));
      rows.push([link, label, codeBytes, CODE_BYTES_MAX - codeBytes, bytecode.length]);
    }
  return [{ title: "The firmware's size, in bytes", columns: ["Link", "Device", "Code", "Left", "With data"], rows }];
}
