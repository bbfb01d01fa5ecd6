// The runtime's program counter has 16 bits, so a program's code must fit 64 KB, and the stock compiler's output for
// Systole does not. This rewrites that output into shorter bytecode of the same format, for the same runtime.
import type { Procedure } from "./code.js";
import { FLAG, Op, walkAll } from "./code.js";
import { dropIdleMethods, dropIdleObjects, dropPrototypes } from "./classes.js";
import { dropIdleParameters, dropSelfStores, makeSingleton, SINGLETONS } from "./constants.js";
import { sizeOf, useInstructionSet } from "./encoding.js";
import type { Image } from "./image.js";
import { asciiIndex, CODE_BYTES_MAX, codeEnd, readImage, writeImage } from "./image.js";
import { bottomUp, Inliner } from "./inlining.js";
import { returnEarly, shareTails, straighten } from "./jumps.js";
import { mergeProcedures } from "./merging.js";
import { devirtualise, fixedFields } from "./methods.js";
import { chooseLayouts, indexFields } from "./packing.js";
import type { Facts } from "./receivers.js";
import { assignSlots } from "./slots.js";
import type { IsFixed } from "./temporaries.js";
import { dropTemporaries } from "./temporaries.js";

const PASSES_MAX = 12;

/** The slots that closures made in a function read or write, at any depth. It may name too many. */
function closureSlots(
  image: Image,
  procedure: Procedure,
  slots = new Set<number>(),
  seen = new Set<number>(),
): Set<number> {
  walkAll(procedure, ({ op, n }) => {
    if (op !== Op.MakeClosure || seen.has(n)) return;
    seen.add(n);
    const closure = image.procedures.get(n) as Procedure;
    walkAll(closure, (part) => (part.op === Op.LoadClosure || part.op === Op.StoreClosure) && slots.add(part.n));
    closureSlots(image, closure, slots, seen);
  });
  return slots;
}

function markShared(image: Image, procedure: Procedure): void {
  procedure.shared = new Set([...closureSlots(image, procedure)].filter((slot) => slot < procedure.slots));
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

/** Each global costs 8 bytes of heap. */
function dropUnreadGlobals({ procedures }: Image): void {
  const read = new Set<number>();
  for (const procedure of procedures.values()) walkAll(procedure, ({ op, n }) => op === Op.Global && read.add(n));
  for (const procedure of procedures.values())
    procedure.body = procedure.body.filter(({ op, n }) => op !== Op.StoreGlobal || read.has(n));
}

function dropUnreached({ procedures }: Image): void {
  const reached = new Set(bottomUp(procedures));
  for (const index of procedures.keys()) if (!reached.has(index)) procedures.delete(index);
}

const bytesOf = ({ body }: Procedure): number => body.reduce((sum, statement) => sum + sizeOf(statement), 0);
const isOpen = ({ origin, tryFrames }: Procedure): boolean => origin !== "user" && tryFrames === 0;

function repeat(procedure: Procedure, pass: () => void): void {
  for (let i = 0, before = Infinity; i < PASSES_MAX && bytesOf(procedure) < before; i++) {
    before = bytesOf(procedure);
    pass();
  }
}

function simplify(procedure: Procedure, isFixed: IsFixed): void {
  straighten(procedure);
  repeat(procedure, () => {
    dropSelfStores(procedure);
    dropTemporaries(procedure, isFixed);
    assignSlots(procedure, false);
    straighten(procedure);
  });
}

function finish(procedure: Procedure): void {
  assignSlots(procedure, true);
  repeat(procedure, () => {
    shareTails(procedure);
    straighten(procedure);
  });
  returnEarly(procedure);
}

/** `instructionSet` is the compiler's `OP_PROPS`. */
export function link(bytecode: Uint8Array, instructionSet: string, facts: Facts): Buffer {
  useInstructionSet(instructionSet);
  const image = readImage(Buffer.from(bytecode), facts.origins);
  for (const procedure of image.procedures.values()) {
    markShared(image, procedure);
    dropNewChecks(image, procedure);
  }
  devirtualise(image, facts);
  // `startMember` makes sure that there is one device. Any other program may have several.
  if (asciiIndex(image, "startMember") >= 0)
    for (const field of SINGLETONS) makeSingleton(image, asciiIndex(image, field));
  dropUnreached(image);
  for (let i = 0; i < 2; i++) {
    dropUnreadGlobals(image);
    dropIdleObjects(image);
    dropIdleMethods(image);
    dropUnreached(image);
  }
  const layouts = chooseLayouts(image, facts.layouts);
  const isFixed = fixedFields(image);
  dropPrototypes(image, layouts);

  for (let changed = [...image.procedures.values()]; changed.length > 0; changed = dropIdleParameters(image))
    for (const procedure of changed.filter(isOpen)) simplify(procedure, isFixed);
  const inliner = new Inliner(image.procedures);
  for (const index of bottomUp(image.procedures)) {
    const procedure = image.procedures.get(index) as Procedure;
    if (isOpen(procedure) && inliner.inlineInto(procedure)) simplify(procedure, isFixed);
    inliner.consider(index);
  }
  dropUnreached(image);
  indexFields(image, layouts);
  for (const procedure of image.procedures.values()) if (isOpen(procedure)) finish(procedure);
  const linked = writeImage(image);
  if (codeEnd(linked) <= CODE_BYTES_MAX) return linked;
  mergeProcedures(image);
  return writeImage(image);
}
