import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Document, parseDocument, Scalar } from "yaml";
import { z } from "zod";
import { writeFileAtomically } from "../base/atomic-file.js";
import { InputError } from "../base/errors.js";
import { parseKey } from "../host/key.js";
import { printable } from "../base/words.js";
import type { Fleet } from "./model.js";
import { fold } from "../base/spelling.js";
import { YamlFile } from "../yaml/file.js";
import { textAs } from "../yaml/values.js";

export const SECRETS_FILE = "secrets.yaml";

export interface Keys {
  key: Uint8Array;
  /** Present while a key change is unfinished. */
  nextKey?: Uint8Array;
}

export interface Secrets extends Keys {
  wifi?: { ssid: string; password: string };
  mqttPassword?: string;
  httpToken?: string;
}

const key = textAs((text, refuse) =>
  /^[0-9a-f]{64}$/i.test(text.trim())
    ? Buffer.from(text.trim(), "hex")
    : refuse("a key is 64 hex digits. Restore it from a copy: boards that were flashed with it accept no other."),
);

/**
 * The runtime cuts off the last byte of the longest name and password that Wi-Fi itself allows. Nothing is trimmed or
 * normalised: an access point compares bytes.
 */
const bytesUpTo = (limit: number, what: string): z.ZodType<string, string> =>
  z.string().refine((text) => Buffer.byteLength(text) <= limit, `a board takes ${what} of at most ${limit} bytes.`);

const secretsSchema = z.strictObject({
  version: z.literal(1, { error: 'this Systole reads only "version: 1".' }),
  key,
  nextKey: key.optional(),
  wifi: z
    .strictObject({
      ssid: bytesUpTo(31, "a network name").optional(),
      password: bytesUpTo(63, "a password").optional(),
    })
    .optional(),
  mqttPassword: z.string().optional(),
  httpToken: z.string().optional(),
});

export function secretsPath(fleet: Pick<Fleet, "file">): string {
  return join(dirname(fleet.file), SECRETS_FILE);
}

/** Reads the secrets file beside the fleet file. Only where there is none does `SYSTOLE_KEY` give the key. */
export function loadSecrets(fleet: Pick<Fleet, "file">): Secrets {
  const path = secretsPath(fleet);
  if (!existsSync(path)) {
    if (process.env.SYSTOLE_KEY) return { key: parseKey(process.env.SYSTOLE_KEY, "SYSTOLE_KEY") };
    throw new InputError(
      `${printable(path)} is missing. It holds the fleet's key and is not in git: copy it from where the fleet was made. ` +
        "For a new fleet with a new key, run: systole init .",
    );
  }
  const { key, nextKey, wifi, mqttPassword, httpToken } = YamlFile.read(path, { secret: true }).decode(secretsSchema);
  return {
    key,
    nextKey,
    wifi: wifi?.ssid ? { ssid: wifi.ssid, password: wifi.password ?? "" } : undefined,
    mqttPassword: mqttPassword || undefined,
    httpToken: httpToken || undefined,
  };
}

/** Replaces both keys in one atomic, durable write. Comments and the other secrets stay. */
export function saveKeys(fleet: Pick<Fleet, "file">, { key, nextKey }: Keys): void {
  const path = existsSync(secretsPath(fleet)) ? realpathSync(secretsPath(fleet)) : secretsPath(fleet);
  const file = existsSync(path) ? YamlFile.read(path, { secret: true }) : undefined;
  file?.decode(secretsSchema);
  // With every value taken as text, a password such as 0123e4 is written back as it was.
  const document = parseDocument(file?.text ?? "version: 1\n", { schema: "failsafe" });
  setKey(document, "key", key);
  setKey(document, "nextKey", nextKey);
  writeFileAtomically(path, document.toString({ lineWidth: 0 }));
}

function setKey(document: Document, name: string, value: Uint8Array | undefined): void {
  const isName = (written: string): boolean => fold(written).replace(/[-_ ]/g, "") === fold(name);
  const written = Object.keys(document.toJS()).find(isName) ?? name;
  if (!value) return void document.delete(written);
  const comment = (document.get(written, true) as Scalar | undefined)?.comment;
  const scalar = new Scalar(Buffer.from(value).toString("hex"));
  document.set(written, Object.assign(scalar, { type: Scalar.QUOTE_DOUBLE, comment }));
}
