// A field of an object takes 16 bytes of heap, and objects grow in steps; an array's element takes 8. So instances of
// Systole's classes that are marked `@packed` become arrays. Their fields must be reached only by name and through the
// class's own type: never by destructuring, through an interface, or by reflection.
import { canBePlain } from "./classes.js";
import type { Node, Procedure } from "./code.js";
import { node, Op, walkAll } from "./code.js";
import { directCalls } from "./constants.js";
import type { Image } from "./image.js";
import { fieldNamed, stringNamed } from "./image.js";

export interface Field {
  /** As a function's name is given. */
  name: number;
  /** The ASCII string that stands for it outside the constructor's own initialisers. */
  tag: number;
}

/** The fields of each class, by its constructor. */
export type Layouts = Map<number, Field[]>;

const isOwnStore = ({ op, args: [owner] }: Node): boolean =>
  op === Op.IndexSet && owner.op === Op.Local && owner.n === 0;

function fieldOf(key: Node, fields: Field[]): Field | undefined {
  return fields.find(({ name, tag }) =>
    [stringNamed(name), node(Op.AsciiString, tag)].some(({ op, n }) => op === key.op && n === key.n),
  );
}

function rewrite({ procedures }: Image, change: (part: Node) => Partial<Node> | undefined): void {
  for (const procedure of procedures.values())
    walkAll(procedure, (part) => {
      if (part.op === Op.AsciiField || part.op === Op.AsciiString) Object.assign(part, change(part));
    });
}

/** Gives the classes that can be packed, whose constructors now use tags too. The others get their names back. */
export function chooseLayouts(image: Image, layouts: Layouts): Layouts {
  const called = directCalls(image);
  const chosen: Layouts = new Map();
  const names = new Map<number, number>();
  for (const [index, fields] of layouts) {
    const maker = image.procedures.get(index) as Procedure;
    const keys = called.has(index) && canBePlain(maker) && maker.body.filter(isOwnStore).map(({ args }) => args[1]);
    if (keys && keys.every((key) => fieldOf(key, fields))) {
      for (const key of keys) Object.assign(key, node(Op.AsciiString, (fieldOf(key, fields) as Field).tag));
      chosen.set(index, fields);
    } else for (const { name, tag } of fields) names.set(tag, name);
  }
  rewrite(image, ({ op, n }) => {
    const name = names.get(n);
    return name === undefined ? undefined : op === Op.AsciiField ? fieldNamed(name) : stringNamed(name);
  });
  return chosen;
}

/** Turns tags into indices. It comes late, because the other passes know more about a field than about an element. */
export function indexFields(image: Image, layouts: Layouts): void {
  const places = new Map([...layouts.values()].flatMap((fields) => fields.map(({ tag }, place) => [tag, place])));
  rewrite(image, ({ op, n, args }) => {
    if (!places.has(n)) return undefined;
    const place = node(Op.Integer, places.get(n));
    return op === Op.AsciiField ? node(Op.Index, 0, [args[0], place]) : place;
  });
}
