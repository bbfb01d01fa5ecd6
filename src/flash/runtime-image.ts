import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { writeFileAtomically } from "../base/atomic-file.js";
import { InputError, messageOf, OperationError } from "../base/errors.js";
import { printable } from "../base/words.js";
import { CHIPS } from "../fleet/hardware/chips.js";
import type { ChipId } from "../fleet/model.js";
import { IMAGE_MAGIC, isWholeImage } from "./image-checksum.js";
import { ERASED, hex, PARTITION_TABLE_OFFSET, STORE_OFFSET } from "./layout.js";
import type { Progress } from "./progress.js";

/** The last release, and the one that matches the pinned compiler. */
const RUNTIME_VERSION = "v2.16.1";
const RELEASES_URL = "https://github.com/microsoft/devicescript-esp32/releases/download";
const DOWNLOAD_TIMEOUT_MS = 120_000;
const FILE_BYTES_MAX = 4 * 1024 * 1024;

const APPLICATION_OFFSET = 0x10000;
const IMAGE_CHIP_ID_OFFSET = 12;
const PARTITION_MAGIC = 0x50aa;

function runtimeName(chip: ChipId): string {
  return `devicescript-${chip}-${chip}_bare-${hex(CHIPS[chip].imageOffset)}.bin`;
}

/** A runtime image that the user named. One that is recognisably wrong is refused; an unknown one is their choice. */
export function readRuntime(path: string, chip: ChipId, progress: Progress): Buffer {
  const refuse = (cause: string): never => {
    throw new InputError(printable(`${path}: ${cause}. Give --runtime the runtime image ${runtimeName(chip)}.`));
  };
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) return refuse("there is no such file");
  if (stats.size === 0 || stats.size > FILE_BYTES_MAX) return refuse(`a runtime cannot have ${stats.size} bytes`);
  const image = readFileSync(path);
  const builtFor = chipOf(image);
  if (builtFor && builtFor !== chip) refuse(`this is for the ${CHIPS[builtFor].title}, not the ${CHIPS[chip].title}`);
  if (image.subarray(STORE_OFFSET - CHIPS[chip].imageOffset).some((byte) => byte !== ERASED && byte !== 0))
    refuse("this reaches into the program's partition, so it is more than a runtime");
  if (!builtFor) progress.warn(printable(`${path} does not look like a runtime image. A board will not boot from it.`));
  return image;
}

/**
 * The pinned runtime, downloaded once into `cacheFolder`. `SYSTOLE_RUNTIME_URL` names a mirror of the releases. They
 * publish no digest, so an image must match its own checksums, and the digest that was recorded at its first use.
 */
export async function fetchRuntime(chip: ChipId, cacheFolder: string, progress: Progress): Promise<Buffer> {
  const folder = join(cacheFolder, RUNTIME_VERSION);
  const path = join(folder, runtimeName(chip));
  const cached = existsSync(path) ? readFileSync(path) : undefined;
  const record = `${path}.sha256`;
  const recorded = existsSync(record) ? readFileSync(record, "utf8").trim() : undefined;
  const isAsRecorded = (image: Buffer): boolean => (recorded ?? digestOf(image)) === digestOf(image);
  if (cached && isWhole(cached, chip) && isAsRecorded(cached)) {
    if (!recorded) writeFileAtomically(record, `${digestOf(cached)}\n`);
    return cached;
  }

  const releases = (process.env.SYSTOLE_RUNTIME_URL || RELEASES_URL).replace(/(?<!\/)\/+$/, "");
  const url = `${releases}/${RUNTIME_VERSION}/${runtimeName(chip)}`;
  progress.step(`Downloading the runtime ${RUNTIME_VERSION} for the ${CHIPS[chip].title}`);
  const image = await download(url, chip).catch((error) => {
    throw new OperationError(
      `There is no runtime image: ${url} could not be downloaded (${messageOf(error.cause ?? error)}).\n` +
        "Fetch that file on another machine, then add: --runtime FILE",
    );
  });
  if (!isAsRecorded(image))
    throw new OperationError(
      `${url} is not the runtime that this project first used: its SHA-256 digest is ${digestOf(image)}.\n` +
        printable(`If you trust the change, delete ${record}`),
    );
  mkdirSync(folder, { recursive: true });
  writeFileAtomically(record, `${digestOf(image)}\n`);
  writeFileAtomically(path, image);
  return image;
}

async function download(url: string, chip: ChipId): Promise<Buffer> {
  const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS) });
  if (!response.ok || !response.body) throw new Error(`HTTP ${response.status}`);
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of response.body) {
    if ((length += chunk.length) > STORE_OFFSET) throw new Error("it is too large for a runtime");
    chunks.push(chunk);
  }
  const image = Buffer.concat(chunks);
  // A captive portal answers every request with a page.
  if (chipOf(image) !== chip) throw new Error("what came is not that image");
  if (!isWhole(image, chip)) throw new Error("what came is damaged: its checksum is wrong");
  return image;
}

function digestOf(image: Buffer): string {
  return createHash("sha256").update(image).digest("hex");
}

/** The bootloader and the application each have a checksum. */
function isWhole(image: Buffer, chip: ChipId): boolean {
  const application = image.subarray(APPLICATION_OFFSET - CHIPS[chip].imageOffset);
  return chipOf(image) === chip && isWholeImage(image) && isWholeImage(application);
}

/** The chip that an image is for, if it starts with a bootloader and has a partition table where that chip looks. */
function chipOf(image: Buffer): ChipId | undefined {
  return (Object.keys(CHIPS) as ChipId[]).find((chip) => {
    const table = PARTITION_TABLE_OFFSET - CHIPS[chip].imageOffset;
    if (image.length < table + 2 || image[0] !== IMAGE_MAGIC) return false;
    return (
      image.readUInt16LE(IMAGE_CHIP_ID_OFFSET) === CHIPS[chip].imageChipId &&
      image.readUInt16LE(table) === PARTITION_MAGIC
    );
  });
}
