import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { Emulator } from "../../sim/emulator/emulator.js";
import { formatEndpoint } from "../base/address.js";
import { writeFileAtomically } from "../base/atomic-file.js";
import { InputError, messageOf, OperationError } from "../base/errors.js";
import { findName, notAmong } from "../base/spelling.js";
import { printable, quote } from "../base/words.js";
import { buildBoard, projectShelf, storeOf } from "../flash/board-build.js";
import { STORE_BYTES } from "../flash/layout.js";
import { belongsTo, fileNameOf, provisionIn, withRecordsOf } from "../flash/records.js";
import { isStore } from "../flash/store.js";
import { findDevice, loadFleet } from "../fleet/fleet.js";
import type { Fleet, FleetDevice } from "../fleet/model.js";
import { loadSecrets } from "../fleet/secrets.js";
import { stateFolder } from "../fleet/state-folder.js";
import { untilSignal } from "../host/run.js";
import { collect } from "./common/arguments.js";
import { consoleReader, printLine } from "./common/board-console.js";
import { print } from "./common/output.js";
import { cpuArgument } from "./common/sim-options.js";

interface Options {
  fleet: string;
  state?: string;
  reading: string[];
  cpu: number;
}

export function register(program: Command): void {
  program
    .command("emulate")
    .description("run one Wi-Fi board on this machine, in real time, against the fleet's gateways")
    .argument("<device>", "a device in the fleet file")
    .option("--fleet <path>", "the fleet file, or its folder", ".")
    .option("--state <file>", "its flash. One that exists is booted as it is (default: flash the board anew)")
    .option("--reading <sensor=value>", "what a sensor reads; may be repeated", collect, [])
    .option("--cpu <factor>", "multiplies its computing time; 0 makes it instant", cpuArgument, 1)
    .action(run);
}

function parseReading(text: string, { name, sensors }: FleetDevice): [string, number] {
  const [, wanted, value] = /^(.+)=\s*(-?\d+(?:\.\d+)?)$/.exec(text) ?? [];
  if (!wanted)
    throw new InputError(`--reading: ${quote(text)} is not a sensor and a number. Write one such as soil=20`);
  const names = sensors.map((sensor) => sensor.name);
  const sensor = findName(wanted.trim(), names);
  if (sensor === undefined) throw new InputError(`--reading: ${notAmong(wanted, names, `a sensor of ${quote(name)}`)}`);
  return [sensor, Number(value)];
}

function readFlash(file: string, device: FleetDevice): Buffer {
  const flash = readFileSync(file);
  if (flash.length !== STORE_BYTES || !isStore(flash))
    throw new InputError(`${printable(file)} is not a board's flash, and was left as it is. Choose another --state`);
  const owner = provisionIn(flash)?.name ?? device.name;
  if (owner !== device.name)
    throw new InputError(`${printable(file)} is the flash of ${quote(String(owner))}. Choose another --state`);
  return flash;
}

/** As `systole flash` does, it keeps what the board has stored. */
async function flashAnew(fleet: Fleet, device: FleetDevice, file: string): Promise<Buffer> {
  const secrets = loadSecrets(fleet);
  const built = await buildBoard(fleet, device, secrets, (title) => print(`Building ${title}`));
  projectShelf(fleet).keep(built.build, built.image);
  const store = storeOf(fleet, device, secrets, built);
  const old = existsSync(file) ? readFileSync(file) : undefined;
  return old && belongsTo(old, device) ? withRecordsOf(old, store) : store;
}

function save(file: string, flash: Uint8Array): void {
  try {
    writeFileAtomically(file, flash);
  } catch (error) {
    throw new OperationError(printable(`${file} cannot be written (${messageOf(error)}). Choose another --state`));
  }
}

async function run(name: string, options: Options): Promise<void> {
  const fleet = loadFleet(options.fleet, { checkSources: true });
  const device = findDevice(fleet, name);
  if (device.link.type !== "tether")
    throw new InputError(
      `${quote(device.name)} is not on Wi-Fi, and only such a board can be emulated. ` +
        'Give it "link: tether", and list a gateway under "gateways"; or use "systole sim"',
    );
  const readings = Object.fromEntries(options.reading.map((text) => parseReading(text, device)));
  const file = options.state ?? join(stateFolder(fleet.folder, "emulated"), `${fileNameOf(device.name)}.flash`);
  const isKept = options.state !== undefined && existsSync(file);
  const flash = isKept ? readFlash(file, device) : await flashAnew(fleet, device, file);
  save(file, flash);
  const stopped = untilSignal();
  const gateways = device.link.gateways.map(formatEndpoint).join(", ");
  print(`${device.name} is on, ${isKept ? `as ${file} has it` : "newly flashed"}. Its gateways: ${gateways}`);
  let emulator: Emulator | undefined;
  await new Promise((resolve, reject) => {
    void stopped.then(resolve);
    emulator = new Emulator({
      device,
      flash,
      readings,
      cpu: options.cpu,
      onFlash(written) {
        try {
          save(file, written);
        } catch (error) {
          reject(error);
        }
      },
      onConsole: consoleReader(projectShelf(fleet), undefined),
      onRelay: (output, on) => printLine({ t: Date.now(), level: "log", text: `${output} is ${on ? "on" : "off"}` }),
    });
  }).finally(() => emulator?.stop());
}
