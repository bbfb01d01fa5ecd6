// What a build knows about its bytecode, for whoever must read a running or a crashed board.

/** Whose code it is. Only the user's is left in the shape that the stock compiler gave it. */
export type Origin = "systole" | "stock" | "user";

export interface SourceFile {
  path: string;
  origin: Origin;
}

/** From this offset in the image on, the code comes from this line. */
export type Span = [at: number, file: number, line: number];

/** How the objects that the simulator watches lie in the runtime's memory. */
export interface Shapes {
  /** An object that is made once has its fields in globals. Each number is a global's. */
  singletons: { self: number; fields: Record<string, number> }[];
  /** The fields of a packed object in order, by the name of the field that holds it. */
  packed: Record<string, string[]>;
}

export interface DebugInfo {
  files: SourceFile[];
  /** Where each function starts in the image. */
  starts: number[];
  /** In the image's order. */
  spans: Span[];
  shapes: Shapes;
}
