// What a simulated board and the vm engine say to each other over the board's socket. Each write is one frame, and
// its first byte the kind.
import type { Address } from "../../../src/protocol/base/platform.js";

export const enum Frame {
  /** Both ways: the peer's address as a double, then the datagram. */
  Datagram,
  /** To the board, with JSON. */
  Setup,
  Command,
  LinkChanged,
  /** From the board. An array holds the frame and what it is about, and the engine reads that from the heap. */
  Ready,
  Pulse,
  Receipt,
  View,
  Verdict,
  Drop,
  Event,
}

export const ADDRESS_AT = 1;
export const DATAGRAM_AT = 9;

export interface Setup {
  neighbours: Address[];
  interests: string[];
  /** It runs a user's program. */
  hasProgram: boolean;
  /** Hardware that the program's own wiring does not have. */
  sensors: string[];
  outputs: string[];
}
