import { hashOf } from "../protocol/base/bytes.js";
import { HostBytes } from "./bytes.js";

/** Eight full subscriptions have 512 devices and 2,048 readings. */
const NAMES_MAX = 8192;

export function idOfName(name: string): number {
  const bytes = HostBytes.copyOf(Buffer.from(name));
  return hashOf(bytes, 0, bytes.length);
}

/** The wire knows devices and sensors by id. This turns an id back into a name that was met somewhere. */
export class Names {
  private readonly byId = new Map<number, string>();

  learn(names: Iterable<string>): void {
    for (const name of names) if (this.byId.size < NAMES_MAX) this.byId.set(idOfName(name), name);
  }

  get(id: number): string | undefined {
    return this.byId.get(id);
  }
}
