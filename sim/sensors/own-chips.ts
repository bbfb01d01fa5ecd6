import { pathToFileURL } from "node:url";
import { InputError, messageOf } from "../../src/base/errors.js";
import { printable } from "../../src/base/words.js";
import type { OwnChip } from "./rig.js";

/** Imports the user's model. */
export async function loadChip(chip: OwnChip): Promise<OwnChip> {
  const refuse = (cause: string): never => {
    throw new InputError(printable(`${chip.model}: ${cause}`));
  };
  const module = await import(pathToFileURL(chip.model).href).catch((error) =>
    refuse(`this chip's model cannot be loaded: ${messageOf(error)}`),
  );
  if (typeof module.default !== "function") refuse("a chip's model is a function. Make it the default export.");
  return { ...chip, make: module.default };
}
