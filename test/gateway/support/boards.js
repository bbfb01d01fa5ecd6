import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { LiveVm } from "../../../sim/vm/live.js";
import { simpleHardware } from "../../../sim/vm/modules.js";
import { buildDevice } from "../../../src/toolchain/build.js";
import { findDevice, loadFleet } from "../../../src/fleet/fleet.js";
import { loadSecrets } from "../../../src/fleet/secrets.js";
import { later } from "../../host/support/processes.js";
import { BED } from "./site.js";

const PROGRAM = `
import { startMember } from "systole";
const member = await startMember();
const pump = member.output("pump");
member.listen("alarm", (message) => console.log("alarm: " + message.text));
member.onRound((round) => pump.want(round.reading(member.name, "soil") < member.setting("dry")));
`;

/** A bed with a program and a pump. Its soil reads 50. */
export const WATERED_BED = {
  ...BED,
  program: "bed.ts",
  sensors: {
    soil: {
      ...BED.sensors.soil,
      calibrate: [
        [0, 0],
        [1, 100],
      ],
    },
  },
  outputs: { pump: { pin: 26 } },
};

/** What `systole flash` would put on a board. Compiling blocks this process, so do it before anything runs. */
export function build({ folder }, name) {
  writeFileSync(join(folder, "bed.ts"), PROGRAM);
  const fleet = loadFleet(folder);
  return buildDevice(fleet, findDevice(fleet, name), loadSecrets(fleet));
}

/** Real firmware in a real VM, tethered over TCP. `cutPower` keeps its flash for the next `powerOn`. */
export function vmBoard(image) {
  const board = { logs: [], panics: [], relays: {}, sensors: { soil: 0.5 } };
  let stored = image;
  let vm;
  board.powerOn = () => {
    vm = new LiveVm({
      ...stored,
      hardware: simpleHardware(board.sensors, board.relays),
      onLog: (line) => board.logs.push(line),
      onPanic: (reason) => board.panics.push(reason),
      onFlash: (flash) => (stored = { flash: Buffer.from(flash) }),
    });
  };
  board.flash = () => stored.flash;
  board.cutPower = () => vm.stop();
  board.powerOn();
  later(board.cutPower);
  return board;
}
