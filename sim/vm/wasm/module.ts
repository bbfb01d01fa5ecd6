// As much of WebAssembly's binary format as it takes to put a few instructions into named functions.

const enum Section {
  Custom = 0,
  Import = 2,
  Export = 7,
  Code = 10,
}
const HEADER_BYTES = 8;
const FUNCTION_NAMES = 1;
const FUNCTION_KIND = 0;

export function unsigned(value: number): number[] {
  return value < 128 ? [value] : [(value & 127) | 128, ...unsigned(value >>> 7)];
}

export function signed(value: number): number[] {
  return value >= -64 && value < 64 ? [value & 127] : [(value & 127) | 128, ...signed(value >> 7)];
}

const withLength = (bytes: Uint8Array): Buffer => Buffer.concat([Buffer.from(unsigned(bytes.length)), bytes]);

class Cursor {
  at = 0;

  constructor(readonly bytes: Buffer) {}

  number(): number {
    let value = 0;
    for (let scale = 1, byte = 128; byte >= 128; scale *= 128) value += ((byte = this.bytes[this.at++]) & 127) * scale;
    return value;
  }

  chunk(): Buffer {
    const length = this.number();
    return this.bytes.subarray(this.at, (this.at += length));
  }

  vector<T>(read: () => T): T[] {
    return Array.from({ length: this.number() }, read);
  }

  /** All that is left, as chunks that each follow an id. */
  sections(): { id: number; bytes: Buffer }[] {
    const sections = [];
    while (this.at < this.bytes.length) sections.push({ id: this.number(), bytes: this.chunk() });
    return sections;
  }
}

/** A module that imports only functions, and has kept their names. */
export class EditableModule {
  private readonly sections: { id: number; bytes: Buffer }[];
  private readonly indexes = new Map<string, number>();
  private readonly bodies: Buffer[];
  private readonly importCount: number;

  constructor(private readonly original: Buffer) {
    this.sections = new Cursor(original.subarray(HEADER_BYTES)).sections();
    this.importCount = new Cursor(this.section(Section.Import).bytes).number();
    const code = new Cursor(this.section(Section.Code).bytes);
    this.bodies = code.vector(() => code.chunk());
    for (const { id, bytes } of this.sections) {
      const custom = new Cursor(bytes);
      if (id !== Section.Custom || custom.chunk().toString() !== "name") continue;
      const names = new Cursor(custom.sections().filter((part) => part.id === FUNCTION_NAMES)[0].bytes);
      for (const [index, name] of names.vector(() => [names.number(), names.chunk().toString()] as const))
        this.indexes.set(name, index);
    }
  }

  indexOf(name: string): number {
    const index = this.indexes.get(name);
    if (index === undefined) throw new RangeError(`the runtime has no function ${name}`);
    return index;
  }

  /** Puts `code` at a function's start, or else behind the first `limit` places where it has the bytes `after`. */
  insert(name: string, code: number[], after?: number[], limit = Infinity): void {
    const place = this.indexOf(name) - this.importCount;
    const body = new Cursor(this.bodies[place]);
    body.vector(() => [body.number(), body.number()]);
    const cuts = after ? [] : [body.at];
    for (let at = body.at; after && cuts.length < limit; cuts.push((at += after.length)))
      if ((at = body.bytes.indexOf(Buffer.from(after), at)) < 0) break;
    if (cuts.length === 0) throw new RangeError(`the runtime's ${name} is not as expected`);
    const parts = cuts.flatMap((cut, i) => [Buffer.from(code), body.bytes.subarray(cut, cuts[i + 1])]);
    this.bodies[place] = Buffer.concat([body.bytes.subarray(0, cuts[0]), ...parts]);
  }

  export(name: string): void {
    const section = this.section(Section.Export);
    const cursor = new Cursor(section.bytes);
    const count = Buffer.from(unsigned(cursor.number() + 1));
    const entry = [withLength(Buffer.from(name)), Buffer.of(FUNCTION_KIND, ...unsigned(this.indexOf(name)))];
    section.bytes = Buffer.concat([count, section.bytes.subarray(cursor.at), ...entry]);
  }

  toBytes(): Buffer {
    const count = Buffer.from(unsigned(this.bodies.length));
    this.section(Section.Code).bytes = Buffer.concat([count, ...this.bodies.map(withLength)]);
    const sections = this.sections.flatMap(({ id, bytes }) => [Buffer.of(id), withLength(bytes)]);
    return Buffer.concat([this.original.subarray(0, HEADER_BYTES), ...sections]);
  }

  private section(id: Section): { bytes: Buffer } {
    return this.sections.filter((section) => section.id === id)[0];
  }
}
