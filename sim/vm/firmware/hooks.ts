// What a simulated board's probe and the vm engine say to each other. It is one native call, `(hook, subject)`.
import type { Address } from "../../../src/protocol/base/platform.js";

/** Any number above these is an address, and the subject a datagram to send there. */
export const enum Hook {
  /** Gives a `Setup` as JSON. */
  Setup,
  /** Waits for a datagram, and gives its sender. */
  Sender,
  /** Gives that datagram. */
  Datagram,
  /** Waits for an order, and gives its kind. */
  Order,
  /** Gives that order's command as JSON. */
  Command,
  /** From here on they report their subject, which the engine reads from the heap. */
  Pulse,
  Receipt,
  View,
  Verdict,
  Drop,
  Event,
}

export const enum Order {
  Command,
  LinkChanged,
}

export interface Setup {
  /** For the simulator's own link. */
  neighbours: Address[];
  interests: string[];
  /** It runs a user's program. */
  hasProgram: boolean;
  /** Hardware that the program's own wiring does not have. */
  sensors: { name: string; role: string }[];
  outputs: { name: string; role: string }[];
}
