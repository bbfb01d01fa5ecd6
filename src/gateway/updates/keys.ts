import { asUint8Array, HostBytes } from "../../host/bytes.js";
import { hostPrimitives } from "../../host/cryptography.js";
import { updateKey } from "../../protocol/tether/update-address.js";
import { Stored } from "./stored.js";

/** A board that has been out of reach for more key changes than this needs the cable. */
const KEYS_MAX = 8;

export function updateKeyOf(fleetKey: Uint8Array, name: string): Buffer {
  return Buffer.from(asUint8Array(updateKey(hostPrimitives, HostBytes.copyOf(fleetKey), hostPrimitives.encode(name))));
}

/** The update keys that each board may hold: those of the fleet's keys, and older ones until it has used a newer. */
export class UpdateKeys {
  /** In hex, the oldest first. */
  private readonly stored: Stored<{ boards: { name: string; keys: string[] }[] }>;

  constructor(
    file: string,
    private readonly fleetKeys: () => Uint8Array[],
  ) {
    this.stored = new Stored(file, { boards: [] });
  }

  /** Call it whenever the fleet's keys or boards change, so that each key is stored before it is retired. */
  follow(names: string[]): void {
    const keysOf = (name: string): string[] => [...new Set([...this.storedFor(name), ...this.current(name)])];
    this.stored.value.boards = names.map((name) => ({ name, keys: keysOf(name).slice(-KEYS_MAX) }));
    this.stored.save();
  }

  of(name: string): Buffer[] {
    return [...new Set([...this.current(name), ...this.storedFor(name)])].map((key) => Buffer.from(key, "hex"));
  }

  used(name: string, key: Uint8Array): void {
    const keys = this.storedFor(name);
    keys.splice(0, Math.max(0, keys.indexOf(Buffer.from(key).toString("hex"))));
    this.stored.save();
  }

  private storedFor(name: string): string[] {
    return this.stored.value.boards.find((board) => board.name === name)?.keys ?? [];
  }

  private current(name: string): string[] {
    return this.fleetKeys().map((key) => updateKeyOf(key, name).toString("hex"));
  }
}
