// What the linker is given.
import type { Origin, SourceFile, Span } from "../debug-info.js";

/** What the source says of a function. A class speaks for its constructor. */
export interface Declaration {
  origin: Origin;
  /** `@packed`: its instances may be arrays. */
  isPacked: boolean;
  /** `@inline`: a call costs more time than its copies cost room. */
  isInline: boolean;
  /** It has type parameters, so each call is analysed apart. */
  isGeneric: boolean;
  /** No program can name this class, so its instances have no printed form to keep. */
  isPrivate: boolean;
  /** Its name starts with `$$`. The simulator counts its steps apart, so no code moves into it or out of it. */
  isApart: boolean;
}

export interface Unlinked {
  bytecode: Buffer;
  /** The compiler's `OP_PROPS`. */
  instructionSet: string;
  /** By table, as the runtime numbers them, and then by place. */
  strings: string[][];
  /** By function. */
  declarations: Declaration[];
  files: SourceFile[];
  spans: Span[];
  /** As in `Sources`. */
  watched?: string[];
}
