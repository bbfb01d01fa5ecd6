// A bytecode image, as the runtime's devs_format.h lays it out.
import type { DebugInfo, Shapes, Span } from "../debug-info.js";
import type { Node, Procedure } from "./code.js";
import { copyOf, isField, isString, node, Op, walkAll } from "./code.js";
import { decode, encode } from "./encoding.js";
import type { Unlinked } from "./facts.js";

const enum Section {
  Functions,
  Code,
  Ascii = 4,
  Buffers = 6,
  StringData,
  Specs,
  Config,
}
const HEADER = { globals: 12, specs: 14, sections: 32, sectionCount: 10, bytes: 112 };
const DESCRIPTOR = { start: 0, length: 4, slots: 8, parameters: 10, flags: 11, name: 12, tryFrames: 14, bytes: 16 };
const SPEC = { serviceClass: 4, packets: 8, packetsAt: 10, bytes: 16 };
const PACKET = { flags: 4, fieldsAt: 6, bytes: 8, hasFields: 1 };
const FIELD_BYTES = 4;
const BUFFER_BYTES = 8;
const ASCII_NAME = 2 << 14;
const IMAGE_ALIGNMENT = 32;

/** The runtime refuses a program whose code ends past its 16-bit program counter. */
export const CODE_BYTES_MAX = 0xffff;

export interface Image {
  header: Buffer;
  sections: Buffer[];
  /** By their index in the stock image. The first is the program's top level. */
  procedures: Map<number, Procedure>;
  source: Unlinked;
  /** Its globals stay, whether the program reads them or not. */
  shapes: Shapes;
}

export interface Linked {
  bytecode: Buffer;
  debug: DebugInfo;
}

/** The bytes that must lie within the reach of the runtime's 16-bit program counter. */
export function codeEnd(bytecode: Buffer): number {
  const at = HEADER.sections + 8 * Section.Code;
  return bytecode.readUInt32LE(at) + bytecode.readUInt32LE(at + 4);
}

export function readImage(source: Unlinked): Image {
  const { bytecode, declarations, spans } = source;
  let place = 0;
  const part = (at: number, from = bytecode): Buffer =>
    bytecode.subarray(from.readUInt32LE(at), from.readUInt32LE(at) + from.readUInt32LE(at + 4));
  const sections = Array.from({ length: HEADER.sectionCount }, (_, i) => Buffer.from(part(HEADER.sections + 8 * i)));
  const procedures = new Map<number, Procedure>();
  for (let i = 0; i * DESCRIPTOR.bytes < sections[Section.Functions].length; i++) {
    const descriptor = sections[Section.Functions].subarray(i * DESCRIPTOR.bytes);
    const start = descriptor.readUInt32LE(DESCRIPTOR.start);
    const placeAt = (offset: number): number => {
      while (place < spans.length && spans[place][0] <= start + offset) place++;
      return place;
    };
    procedures.set(i, {
      ...declarations[i],
      name: descriptor.readUInt16LE(DESCRIPTOR.name),
      flags: descriptor[DESCRIPTOR.flags],
      parameters: descriptor[DESCRIPTOR.parameters],
      slots: descriptor.readUInt16LE(DESCRIPTOR.slots),
      tryFrames: descriptor[DESCRIPTOR.tryFrames],
      body: decode(part(DESCRIPTOR.start, descriptor), placeAt),
      shared: new Set(),
    });
  }
  const shapes = { singletons: [], packed: {} };
  return { header: Buffer.from(bytecode.subarray(0, HEADER.bytes)), sections, procedures, source, shapes };
}

/** Where the Jacdac specifications hold a name. */
function specNamePlaces({ header, sections }: Image): Set<number> {
  const specs = sections[Section.Specs];
  const places = new Set<number>();
  for (let spec = 0; spec < header.readUInt16LE(HEADER.specs) * SPEC.bytes; spec += SPEC.bytes) {
    places.add(spec);
    for (let i = 0; i < specs.readUInt16LE(spec + SPEC.packets); i++) {
      const packet = specs.readUInt16LE(spec + SPEC.packetsAt) * 4 + i * PACKET.bytes;
      places.add(packet);
      if (!(specs.readUInt16LE(packet + PACKET.flags) & PACKET.hasFields)) continue;
      for (let at = specs.readUInt16LE(packet + PACKET.fieldsAt) * 4; specs.readUInt16LE(at); at += FIELD_BYTES)
        places.add(at);
    }
  }
  return places;
}

export const serviceClassOf = ({ sections }: Image, spec: number): number =>
  sections[Section.Specs].readUInt32LE(spec * SPEC.bytes + SPEC.serviceClass);

const asciiIndexOf = (name: number): number | undefined => (name >> 14 === 2 ? name - ASCII_NAME : undefined);

/** The text of a string, or the name that a field's read gives. Anything else has none. */
export function textOf({ source }: Image, part: Node): string | undefined {
  if (isString(part)) return source.strings[part.op - Op.BuiltInString + 1][part.n];
  return isField(part) ? source.strings[part.op - Op.BuiltInField + 1][part.n] : undefined;
}

/** The names of the members of Jacdac clients. */
export function specNames(image: Image): Set<string> {
  const names = [...specNamePlaces(image)].map((at) => image.sections[Section.Specs].readUInt16LE(at));
  return new Set(names.map((name) => nameText(image, name)));
}

/** A function's name, or a member's, is a table and a place in it. */
export const nameText = ({ source }: Image, name: number): string => source.strings[name >> 14][name & 0x3fff];

/** Gives the most used the lowest indices, which take one byte and not three. The result is the old indices in order. */
function renumber(image: Image, ops: Op[], indices: number[], first?: number): number[] {
  const uses = new Map(indices.map((index) => [index, index === first ? Infinity : 0]));
  const each = (visit: Parameters<typeof walkAll>[1]): void =>
    image.procedures.forEach((procedure) => walkAll(procedure, (part) => ops.includes(part.op) && visit(part)));
  each(({ n }) => uses.set(n, (uses.get(n) ?? 0) + 1));
  const order = [...uses].sort((a, b) => b[1] - a[1] || a[0] - b[0]).map(([index]) => index);
  const places = new Map(order.map((index, place) => [index, place]));
  each((part) => (part.n = places.get(part.n) as number));
  return order;
}

function renumberStrings(image: Image): void {
  const table = image.sections[Section.Ascii];
  const offsets = Array.from({ length: table.length / 2 }, (_, i) => table.readUInt16LE(2 * i));
  const order = renumber(image, [Op.AsciiField, Op.AsciiString], [...offsets.keys()]);
  order.forEach((old, place) => table.writeUInt16LE(offsets[old], 2 * place));
  const renamed = (name: number): number =>
    asciiIndexOf(name) === undefined ? name : ASCII_NAME + order.indexOf(name - ASCII_NAME);
  const specs = image.sections[Section.Specs];
  for (const at of specNamePlaces(image)) specs.writeUInt16LE(renamed(specs.readUInt16LE(at)), at);
  for (const procedure of image.procedures.values()) procedure.name = renamed(procedure.name);
}

function descriptorOf(procedure: Procedure, start: number, length: number): Buffer {
  const descriptor = Buffer.alloc(DESCRIPTOR.bytes);
  descriptor.writeUInt32LE(start, DESCRIPTOR.start);
  descriptor.writeUInt32LE(length, DESCRIPTOR.length);
  descriptor.writeUInt16LE(procedure.slots, DESCRIPTOR.slots);
  descriptor[DESCRIPTOR.parameters] = procedure.parameters;
  descriptor[DESCRIPTOR.flags] = procedure.flags;
  descriptor.writeUInt16LE(procedure.name, DESCRIPTOR.name);
  descriptor[DESCRIPTOR.tryFrames] = procedure.tryFrames;
  return descriptor;
}

function copyOfImage({ header, sections, procedures, ...rest }: Image): Image {
  const copies = [...procedures].map(([index, one]) => [index, { ...one, body: one.body.map(copyOf) }] as const);
  return {
    ...rest,
    header: Buffer.from(header),
    sections: sections.map((one) => Buffer.from(one)),
    procedures: new Map(copies),
  };
}

/** A statement that a pass made belongs to the one before it. */
function spansOf(body: Node[], lengths: number[], start: number, stock: Span[]): Span[] {
  const spans: Span[] = [];
  let place = body.find((statement) => statement.place > 0)?.place ?? 1;
  let at = start;
  body.forEach((statement, i) => {
    const [, file, line] = stock[(place = statement.place || place) - 1];
    const last = spans.at(-1);
    if (lengths[i] > 0 && (last?.[1] !== file || last[2] !== line)) spans.push([at, file, line]);
    at += lengths[i];
  });
  return spans;
}

export const watchedGlobals = ({ shapes }: Image): number[] =>
  shapes.singletons.flatMap(({ self, fields }) => [self, ...Object.values(fields)]);

/** A new, empty buffer in the image. It is true, its type is "object", it equals only itself, and it takes no heap. */
export function newToken({ sections }: Image): Node {
  const index = sections[Section.Buffers].length / BUFFER_BYTES;
  sections[Section.Buffers] = Buffer.concat([sections[Section.Buffers], Buffer.alloc(BUFFER_BYTES)]);
  return node(Op.StaticBuffer, index);
}

/** Replaces the configuration that a program brings. It is the last section, so nothing moves. */
export function changeConfig({ sections }: Image, change: (config: Buffer) => Buffer): void {
  const config = change(sections[Section.Config]);
  sections[Section.Config] = Buffer.concat([config], Math.ceil(config.length / 4) * 4);
}

function renumberShapes({ singletons, packed }: Shapes, globals: number[]): Shapes {
  const renumbered = singletons.map(({ self, fields }) => ({
    self: globals.indexOf(self),
    fields: Object.fromEntries(Object.entries(fields).map(([name, global]) => [name, globals.indexOf(global)])),
  }));
  return { singletons: renumbered, packed };
}

export function writeImage(original: Image): Linked {
  const image = copyOfImage(original);
  const { header, sections } = image;
  renumberStrings(image);
  const globals = renumber(image, [Op.Global, Op.StoreGlobal], watchedGlobals(image));
  header.writeUInt16LE(globals.length, HEADER.globals);
  const order = renumber(image, [Op.Function, Op.MakeClosure], [...image.procedures.keys()], 0);
  const procedures = order.map((index) => image.procedures.get(index) as Procedure);
  const encoded = procedures.map(({ body }) => encode(body));
  const codes = encoded.map(({ code }) => code);

  let at = HEADER.bytes + procedures.length * DESCRIPTOR.bytes;
  const starts = codes.map(({ length }) => (at += length) - length);
  const descriptors = procedures.map((one, i) => descriptorOf(one, starts[i], codes[i].length));
  sections[Section.Functions] = Buffer.concat(descriptors);
  sections[Section.Code] = Buffer.concat(codes);
  at = HEADER.bytes;
  sections.forEach(({ length }, i) => {
    header.writeUInt32LE(at, HEADER.sections + 8 * i);
    header.writeUInt32LE(length, HEADER.sections + 8 * i + 4);
    at += length;
  });
  const spans = procedures.flatMap(({ body }, i) => spansOf(body, encoded[i].lengths, starts[i], image.source.spans));
  return {
    bytecode: Buffer.concat([header, ...sections], Math.ceil(at / IMAGE_ALIGNMENT) * IMAGE_ALIGNMENT),
    debug: { files: image.source.files, starts, spans, shapes: renumberShapes(image.shapes, globals) },
  };
}
