// The runtime gives every labelled pin an object, of about 140 bytes, unless the configuration says that a native server
// has it. So the image of a program that cannot name a pin claims them all.
import { loadCompiler } from "./compiler.js";

type Config = Record<string, unknown>;

interface ConfigCodec {
  decodeDcfg(bytes: Uint8Array): { settings: Config };
  serializeDcfg(entries: Config): Uint8Array;
}

/** An ESP32-S3 has the most. */
const GPIO_COUNT = 49;

/**
 * A claim is any key with ".pin" in it. The runtime resets the chip when such keys change, so a pin that the program
 * before this one drove is let go.
 */
export function claimingAllPins(config: Uint8Array): Buffer {
  const { decodeDcfg, serializeDcfg } = loadCompiler() as unknown as ConfigCodec;
  const claims = Array.from({ length: GPIO_COUNT }, (_, gpio) => [`idle.pin${gpio}`, gpio]);
  return Buffer.from(serializeDcfg({ ...decodeDcfg(config).settings, ...Object.fromEntries(claims) }));
}
