// The stock compiler brings in methods by their names alone. So any `print` brings an image's, with a font, and any `on`
// a light bulb's. Each takes a prototype on the heap, though the program can never have such an object.
import { isDefinition } from "./analysis/definitions.js";
import { Named } from "./analysis/world.js";
import type { Node, Procedure } from "./code.js";
import { DEFINITIONS, isField, Op, walkAll } from "./code.js";
import type { Image } from "./image.js";
import { serviceClassOf, textOf } from "./image.js";
import { bottomUp } from "./inlining.js";

type Sign = (part: Node) => boolean;

/** Every service inherits from one of the first two. */
const BASE_SPECS = 2;

const namesImages = ({ op, n }: Node): boolean =>
  op === Op.BuiltInObject && (n === Named.Image || n === Named.ImagePrototype);

/** For a method of images or of one service's clients, what a program must have in it to make such an object. */
function signOf(image: Image, statement: Node): Sign | undefined {
  const [owner, , method] = statement.args;
  if (statement.op !== Op.IndexSet || method.op !== Op.Function) return undefined;
  if (isField(owner) && textOf(image, owner) === "prototype" && namesImages(owner.args[0])) return namesImages;
  if (!isDefinition(statement) || owner.op !== Op.SpecPrototype || owner.n < BASE_SPECS) return undefined;
  const serviceClass = serviceClassOf(image, owner.n);
  return ({ op, n }) =>
    op === Op.Integer ? n === serviceClass : (op === Op.Spec || op === Op.SpecPrototype) && n === owner.n;
}

/** Drops the methods of images and of clients that nothing can make. */
export function dropAbsentMethods(image: Image): void {
  const definitions = image.procedures.get(DEFINITIONS) as Procedure;
  const all = definitions.body;
  const doubted = new Map<Node, Sign>();
  for (const statement of all) {
    const sign = signOf(image, statement);
    if (sign) doubted.set(statement, sign);
  }
  // A method that stays may make an object of another kind.
  for (let before = Infinity; doubted.size < before;) {
    before = doubted.size;
    definitions.body = all.filter((one) => !doubted.has(one));
    const parts: Node[] = [];
    for (const index of bottomUp(image.procedures))
      walkAll(image.procedures.get(index) as Procedure, (part) => parts.push(part));
    for (const [one, sign] of doubted) if (parts.some(sign)) doubted.delete(one);
  }
}
