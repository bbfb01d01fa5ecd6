import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeFileAtomically } from "../base/atomic-file.js";
import { InputError } from "../base/errors.js";
import { counted, printable, quote } from "../base/words.js";
import { CHIPS } from "../fleet/hardware/chips.js";
import { type Fleet, type FleetDevice, PLACEHOLDER_GATEWAY } from "../fleet/model.js";
import { lineOf } from "../yaml/problems.js";
import { unknownNames } from "../toolchain/program-names.js";
import { loadSecrets, type Secrets, secretsPath } from "../fleet/secrets.js";
import { stateFolder } from "../fleet/state-folder.js";
import { buildBoard, projectShelf, storeOf } from "./board-build.js";
import { Esptool } from "./esptool.js";
import { composeImage } from "./image.js";
import { hex, STORE_BYTES, STORE_OFFSET } from "./layout.js";
import { checkPort, choosePort, listPorts } from "./ports.js";
import type { Progress } from "./progress.js";
import { belongsTo, fileNameOf, provisionIn, withRecordsOf } from "./records.js";
import { fetchRuntime, readRuntime } from "./runtime-image.js";

export interface FlashOptions {
  port?: string;
  baud: number;
  /** A local runtime image. */
  runtime?: string;
  /** Keep nothing that the board has stored. */
  erase?: boolean;
  dryRun?: boolean;
}

const PRIVATE = { mode: 0o600 };

/** Writes a device to a board. A dry run touches no port, and gives the path of the image. */
export async function flashDevice(
  fleet: Fleet,
  device: FleetDevice,
  options: FlashOptions,
  progress: Progress,
): Promise<string | undefined> {
  const { chip } = device.board;
  const { imageOffset } = CHIPS[chip];
  const secrets = loadSecrets(fleet);
  const ownRuntime = options.runtime === undefined ? undefined : readRuntime(options.runtime, chip, progress);
  // What is quick to find missing comes before the slow build.
  const tool = options.dryRun ? undefined : await connect(device, options, progress);
  checkSecrets(fleet, device, secrets, options, progress);
  checkGateways(fleet, device, progress);
  for (const warning of [...fleet.warnings.map(lineOf), ...unknownNames(fleet, [device])]) progress.warn(warning);
  const runtime = ownRuntime ?? (await fetchRuntime(chip, stateFolder(fleet.folder, "runtimes"), progress));

  progress.step(`Building ${printable(device.name)} for the ${printable(device.board.title)}`);
  const built = await buildBoard(fleet, device, secrets);
  projectShelf(fleet).keep(built.build, built.image);
  let store = storeOf(fleet, device, secrets, built);
  progress.step(`The code leaves room for ${counted(built.codeLeft, "byte")} more`);

  const stem = join(stateFolder(fleet.folder, "images"), fileNameOf(device.name));
  const backup = `${stem}.backup`;
  const old = tool && !options.erase ? await readOldStore(tool, device, backup, progress) : undefined;
  if (old) store = withRecordsOf(old, store);

  // DeviceScript's own flashing command reads the offset from the name.
  const image = `${stem}-${hex(imageOffset)}.bin`;
  writeFileSync(image, composeImage(device, runtime, store, built.build.isOverAir), PRIVATE);
  if (!tool) return image;
  try {
    progress.step("Writing the runtime, the program and the settings");
    await tool.write(imageOffset, image);
    rmSync(backup, { force: true });
  } finally {
    rmSync(image);
  }
  return undefined;
}

function checkGateways({ file }: Fleet, { name, link }: FleetDevice, progress: Progress): void {
  if (link.type !== "tether" || !link.gateways.some(({ host }) => host === PLACEHOLDER_GATEWAY)) return;
  progress.warn(
    `${printable(file)}: ${quote(name)} will look for "${PLACEHOLDER_GATEWAY}", the placeholder that "systole init" writes. ` +
      `Unless that is your gateway's name, put its address under "gateways".`,
  );
}

async function connect({ board }: FleetDevice, options: FlashOptions, progress: Progress): Promise<Esptool> {
  const port = options.port ?? choosePort(await listPorts());
  checkPort(port);
  progress.step(`Using ${printable(port)}`);
  return Esptool.find({ port, baud: options.baud, chip: board.chip }, progress);
}

function checkSecrets(
  fleet: Fleet,
  device: FleetDevice,
  secrets: Secrets,
  options: FlashOptions,
  progress: Progress,
): void {
  if (secrets.nextKey)
    progress.warn("A key change is unfinished, and the board gets the old key. Then run: systole rekey");
  if (device.link.type === "none" && fleet.devices.length > 1)
    progress.warn(
      `${quote(device.name)} has no link, so it will be alone. For Wi-Fi, list a gateway under "gateways".`,
    );
  // The runtime stores the password, and aborts on a write of no bytes: at every start.
  if (device.link.type === "tether" && secrets.wifi?.password === "")
    throw new InputError(
      `${printable(secretsPath(fleet))}: the Wi-Fi "password" is empty. DeviceScript's runtime cannot join an open ` +
        "network: it would restart for ever. Use a network with a password.",
    );
  if (device.link.type !== "tether" || secrets.wifi) return;
  const cause = `${printable(secretsPath(fleet))}: ${quote(device.name)} needs Wi-Fi. Fill in "ssid" and "password" under "wifi".`;
  if (!options.dryRun) throw new InputError(cause);
  progress.warn(cause);
}

/** The board's store, if it is this device's. A copy stays in `backup` until a write succeeds, for the next try. */
async function readOldStore(
  tool: Esptool,
  device: FleetDevice,
  backup: string,
  progress: Progress,
): Promise<Buffer | undefined> {
  progress.step("Reading what the board has stored");
  const draft = `${backup}.read`;
  try {
    writeFileSync(draft, "", PRIVATE);
    await tool.read(STORE_OFFSET, STORE_BYTES, draft);
    const store = readFileSync(draft);
    const other = provisionIn(store)?.name;
    if (belongsTo(store, device)) writeFileAtomically(backup, store);
    else if (other !== undefined) progress.warn(`This board was ${quote(String(other))}. Its records are not kept.`);
  } finally {
    rmSync(draft, { force: true });
  }
  return existsSync(backup) ? readFileSync(backup) : undefined;
}
