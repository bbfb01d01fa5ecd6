// The runtime's program counter has 16 bits, so a program's code must fit 64 KB, and the stock compiler's output for
// Systole does not. This rewrites that output into shorter and quicker bytecode of the same format and meaning.
import { dropAbsentMethods } from "./absent.js";
import { analyse } from "./analysis/analyse.js";
import { Named } from "./analysis/world.js";
import type { Node, Procedure } from "./code.js";
import { contains, FLAG, isOpen, Op, walkAll } from "./code.js";
import { sizeOf, useInstructionSet } from "./encoding.js";
import type { Unlinked } from "./facts.js";
import { foldConstants } from "./folding.js";
import { simplifyGlobals } from "./globals.js";
import type { Image, Linked } from "./image.js";
import { changeConfig, CODE_BYTES_MAX, codeEnd, nameText, readImage, writeImage } from "./image.js";
import { bottomUp, dropIdleCalls, Inliner } from "./inlining.js";
import { invertTests, returnEarly, shareTails, straighten } from "./jumps.js";
import { mergeProcedures } from "./merging.js";
import { dropIdleParameters } from "./parameters.js";
import { assignSlots } from "./slots.js";
import { specialise } from "./specialise.js";
import { dropTemporaries } from "./temporaries.js";

export interface Program extends Linked {
  /** What it would take with small functions merged, as they are once it is too large without that. */
  tightBytes: number;
  /** Why each `@packed` class that stays an object does. */
  unpacked: string[];
}

const PASSES_MAX = 12;

/** The slots that closures made in a function read or write, at any depth. */
function closureSlots(image: Image, procedure: Procedure, depth = 1, slots = new Set<number>()): Set<number> {
  walkAll(procedure, ({ op, n }) => {
    if (op !== Op.MakeClosure) return;
    const closure = image.procedures.get(n) as Procedure;
    walkAll(closure, ({ op: inner, n: slot, args: [level] }) => {
      if ((inner === Op.LoadClosure || inner === Op.StoreClosure) && level.n === depth) slots.add(slot);
    });
    closureSlots(image, closure, depth + 1, slots);
  });
  return slots;
}

function markShared(image: Image, procedure: Procedure): void {
  procedure.shared = closureSlots(image, procedure);
  if (procedure.shared.size === 0) return;
  walkAll(procedure, (part) => {
    if (part.op === Op.Local && procedure.shared.has(part.n)) part.op = Op.Shared;
    if (part.op === Op.StoreLocal && procedure.shared.has(part.n)) part.op = Op.StoreShared;
  });
}

/** `new` only checks that it has a constructor. */
function dropNewChecks(image: Image, procedure: Procedure): void {
  walkAll(procedure, (part) => {
    const made = part.op === Op.New && part.args[0].op === Op.Function && image.procedures.get(part.args[0].n);
    if (made && made.flags & FLAG.isConstructor) Object.assign(part, part.args[0]);
  });
}

function dropUnreached({ procedures }: Image): void {
  const reached = new Set(bottomUp(procedures));
  for (const index of procedures.keys()) if (!reached.has(index)) procedures.delete(index);
}

const bytesOf = ({ body }: Procedure): number => body.reduce((sum, statement) => sum + sizeOf(statement), 0);

function repeat(procedure: Procedure, pass: () => void): void {
  for (let i = 0, before = Infinity; i < PASSES_MAX && bytesOf(procedure) < before; i++) {
    before = bytesOf(procedure);
    pass();
  }
}

/** Gives `&&`, `||` and calls the shape in which the analysis can see most. */
function prepare(procedure: Procedure): void {
  if (!isOpen(procedure)) return;
  straighten(procedure);
  dropTemporaries(procedure);
  straighten(procedure);
}

function simplify(procedure: Procedure): void {
  repeat(procedure, () => {
    dropTemporaries(procedure);
    assignSlots(procedure, false);
    foldConstants(procedure);
    straighten(procedure);
  });
}

/** What one function loses, its callers need not compute, and so on. */
function shrink(image: Image, first: Procedure[]): void {
  for (let changed = first; ;) {
    for (const procedure of new Set(changed.filter(isOpen))) simplify(procedure);
    dropUnreached(image);
    changed = [...simplifyGlobals(image), ...dropIdleParameters(image), ...dropIdleCalls(image.procedures)];
    if (changed.length === 0) return;
  }
}

function inline(image: Image): void {
  const inliner = new Inliner(image.procedures);
  for (const index of bottomUp(image.procedures)) {
    const procedure = image.procedures.get(index) as Procedure;
    if (inliner.inlineInto(procedure)) simplify(procedure);
    inliner.consider(index);
  }
}

function finish(procedure: Procedure): void {
  assignSlots(procedure, true);
  repeat(procedure, () => {
    shareTails(procedure);
    straighten(procedure);
  });
  invertTests(procedure);
  straighten(procedure);
  returnEarly(procedure);
}

/** The runtime's `GPIO` object is the only way to a pin. */
function canNamePins({ procedures }: Image): boolean {
  const isGpio = ({ op, n }: Node): boolean => op === Op.BuiltInObject && n === Named.Gpio;
  return [...procedures.values()].some(({ body }) => body.some((statement) => contains(statement, isGpio)));
}

/** `withoutPins` changes the configuration of a program that turns out to have no use for a pin. */
export function link(unlinked: Unlinked, bytesMax = CODE_BYTES_MAX, withoutPins?: (config: Buffer) => Buffer): Program {
  useInstructionSet(unlinked.instructionSet);
  const image = readImage(unlinked);
  const { procedures } = image;
  dropAbsentMethods(image);
  for (const procedure of procedures.values()) {
    markShared(image, procedure);
    dropNewChecks(image, procedure);
  }
  const reasons = specialise(analyse(image, prepare));
  const nameOf = ({ name }: Procedure): string => nameText(image, name);
  const unpacked = [...reasons].map(([index, reason]) => `${nameOf(procedures.get(index) as Procedure)}: ${reason}`);
  dropUnreached(image);
  shrink(image, [...procedures.values()]);
  inline(image);
  shrink(image, []);
  for (const procedure of procedures.values()) if (isOpen(procedure)) finish(procedure);
  if (withoutPins && !canNamePins(image)) changeConfig(image, withoutPins);
  const loose = writeImage(image);
  mergeProcedures(image);
  const tight = writeImage(image);
  const tightBytes = Math.min(codeEnd(tight.bytecode), codeEnd(loose.bytecode));
  return { ...(codeEnd(loose.bytecode) <= bytesMax ? loose : tight), tightBytes, unpacked };
}
