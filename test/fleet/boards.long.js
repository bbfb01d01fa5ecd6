import assert from "node:assert/strict";
import { simpleHardware } from "../../sim/vm/modules.js";
import { buildDevice } from "../../src/toolchain/build.js";
import { loadCompiler } from "../../src/toolchain/compiler.js";
import { boardConfigOf, labelledPins } from "../../src/flash/board-config.js";
import { BOARD_CONFIG_BYTES } from "../../src/flash/layout.js";
import { loadFleet } from "../../src/fleet/fleet.js";
import { listBoards } from "../../src/fleet/hardware/boards.js";
import { CHIPS } from "../../src/fleet/hardware/chips.js";
import { flashImage } from "../../src/toolchain/runtime.js";
import { virtualVm } from "../support/vm.js";
import { folderWith, KEY } from "./project.js";

/** The store has 56 pages for a program, of which the runtime never uses the last. */
const PROGRAM_BYTES_MAX = 55 * 4096 - 128;
const ODD_NAME = 'door "1" `${x}` é/#';

const PROGRAM = `import { startMember } from "systole";
const member = await startMember({ sensors: { rain: () => 4 } });
const names = ["air", "gas", "soil", ${JSON.stringify(ODD_NAME)}, "wind", "rain", "shed"];
member.onRound((round) => {
  member.output("pump").want(true);
  console.log(names.map((name) => Math.round(round.reading(member.name, name))).join(" "));
});`;

/** A device with every driver at once, so with the largest program that a fleet file can ask for. */
function fleetFor({ id, chip, pins, i2c }) {
  const { analog, inputOnly } = CHIPS[chip];
  const soil = Object.values(pins).find((pin) => analog.includes(pin));
  const [door, pump, sda, scl] = Object.values(pins).filter((pin) => pin !== soil && !inputOnly.includes(pin));
  const device = {
    board: id,
    program: "all.ts",
    i2c: i2c ?? { sda, scl },
    sensors: {
      air: { driver: "sht30", measure: "temperature" },
      gas: { driver: "bme680", measure: "pressure" },
      shed: { driver: "aht20", measure: "humidity" },
      soil: {
        driver: "analog",
        pin: soil,
        calibrate: [
          [0, 0],
          [1, 100],
        ],
      },
      [ODD_NAME]: { driver: "switch", pin: door, activeLow: true },
      wind: { driver: "custom", source: "wind.ts" },
      rain: { driver: "custom" },
    },
    outputs: { pump: { pin: pump } },
  };
  const text = JSON.stringify({ version: 1, fleet: "all", gateways: ["127.0.0.1"], devices: { a: device } });
  return loadFleet(
    folderWith({ "fleet.yaml": text, "all.ts": PROGRAM, "wind.ts": "export async function read() { return 3; }" }),
  );
}

describe("the firmware with every driver", () => {
  // A bare chip gets the same bytecode as a board with that chip and link.
  for (const [id, read] of [...listBoards(folderWith())].filter(([id]) => !id.endsWith("_bare")))
    it(`compiles for ${id}, fits its partition, and reads its sensors in the VM`, async function () {
      const fleet = fleetFor(read());
      const [device] = fleet.devices;
      const { bytecode, settings } = await buildDevice(fleet, device, { key: Buffer.from(KEY, "hex") });
      this.test.title += ` (${device.link.type}, ${bytecode.length} bytes)`;
      assert.ok(bytecode.length <= PROGRAM_BYTES_MAX, `${bytecode.length} bytes`);
      const config = boardConfigOf(device);
      assert.ok(config.length <= BOARD_CONFIG_BYTES);
      const decoded = loadCompiler().decodeDcfg(config);
      assert.deepEqual(decoded.errors, []);
      const flash = flashImage(bytecode, settings);

      // A program gets only the pins that the configuration offers.
      const offered = Object.entries(decoded.settings).flatMap(([key, pin]) => (key.startsWith("pins.") ? pin : []));
      for (const pin of Object.values(device.link.pins ?? {})) assert.ok(offered.includes(pin), `pin ${pin}`);
      assert.equal(decoded.settings.devNetwork, device.link.type === "w5500" ? 1 : undefined);

      const relays = {};
      const hardware = simpleHardware({ air: 21, gas: 1013, shed: 60, soil: 0.5, [ODD_NAME]: 1 }, relays);
      const circuit = { pins: labelledPins(device), interrupt() {} };
      const heapBytes = (device.board.chip === "esp32s2" ? 40 : 64) * 1024;
      const { logs, panics } = virtualVm({ flash, hardware, circuit, heapBytes }).run(20_000);
      assert.deepEqual(panics, []);
      assert.ok(logs.includes("21 1013 50 1 3 4 60"), logs.slice(-5).join("\n"));
      assert.deepEqual(relays, { pump: true });
    });
});
