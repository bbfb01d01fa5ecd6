import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { packagePath } from "../../base/package-root.js";
import { quote } from "../../base/words.js";
import type { Board, ChipId } from "../model.js";
import { YamlFile } from "../../yaml/file.js";
import { CHIPS } from "./chips.js";

const SUFFIX = ".board.json";
/** DeviceScript refuses a board file that has the id of one of its own, so ours carry a prefix that users leave off. */
const OWN_PREFIX = "systole_";
const CHIP_IDS = Object.keys(CHIPS) as ChipId[];

const pinReference = z.union([z.int().min(0), z.string()]);

/** The part of DeviceScript's board format that Systole reads. */
const boardSchema = z.looseObject({
  devName: z.string(),
  archId: z.enum(CHIP_IDS),
  pins: z.record(z.string(), z.int().min(0)),
  sPin: z.record(z.string(), z.literal([0, 1])).default({}),
  i2c: z.looseObject({ pinSDA: pinReference, pinSCL: pinReference }).optional(),
  $i2cPower: z.string().optional(),
  led: z
    .looseObject({ pin: pinReference.optional(), type: z.int().default(0), activeHigh: z.boolean().default(false) })
    .optional(),
});

/** Every board by id: the bare chips, Systole's, then the project's own. Each is read only when it is asked for. */
export function listBoards(projectFolder: string): Map<string, () => Board> {
  const boards = new Map<string, () => Board>(CHIP_IDS.map((chip) => [`${chip}_bare`, () => bareBoard(chip)]));
  for (const folder of [packagePath("boards"), join(projectFolder, "boards")].filter(existsSync))
    for (const file of readdirSync(folder).filter((name) => name.endsWith(SUFFIX))) {
      const id = file.slice(file.startsWith(OWN_PREFIX) ? OWN_PREFIX.length : 0, -SUFFIX.length);
      boards.set(id, () => readBoard(id, join(folder, file)));
    }
  return boards;
}

function bareBoard(chip: ChipId): Board {
  const { title, pins, logPin } = CHIPS[chip];
  const labelled = pins.filter((pin) => pin !== logPin).map((pin) => [`P${pin}`, pin]);
  return { id: `${chip}_bare`, title, chip, pins: Object.fromEntries(labelled), presets: [] };
}

function readBoard(id: string, path: string): Board {
  // JSON is YAML, and this reader knows lines.
  const file = YamlFile.read(path);
  const { devName, archId, pins, sPin, i2c, led, $i2cPower } = file.decode(boardSchema);
  const pinAt = (key: string, pin: number | string): number =>
    typeof pin === "number" ? pin : (pins[pin] ?? file.fail([key], `${quote(pin)} is not a label under "pins".`));
  const ethernet = (signal: string): number => pinAt("pins", `ETH_${signal}`);
  const isFree = (label: string): boolean => !/^(#|@|ETH_)/.test(label) && !(label in sPin) && label !== $i2cPower;
  return {
    id,
    title: devName,
    chip: archId,
    pins: Object.fromEntries(Object.entries(pins).filter(([label]) => isFree(label))),
    i2c: i2c && { sda: pinAt("i2c", i2c.pinSDA), scl: pinAt("i2c", i2c.pinSCL) },
    led:
      led?.pin === undefined ? undefined : { pin: pinAt("led", led.pin), type: led.type, activeHigh: led.activeHigh },
    w5500:
      "ETH_CS" in pins
        ? {
            sck: ethernet("SCK"),
            mosi: ethernet("MOSI"),
            miso: ethernet("MISO"),
            cs: pins.ETH_CS,
            reset: pins.ETH_RST,
            int: pins.ETH_INT,
          }
        : undefined,
    presets: Object.entries(sPin).map(([label, level]) => ({ pin: pinAt("sPin", label), level })),
    i2cPower: $i2cPower === undefined ? undefined : pinAt("$i2cPower", $i2cPower),
  };
}
