// Writes DeviceScript programs from a seed. They are about what the linker touches: classes, fields that may be
// missing, calls whose results nobody wants, closures, reflection and exceptions. Most types are `any`, as nothing in
// the linker may rest on them.
import { Random } from "../../sim/random.js";

const FIELDS = ["a", "b", "next", "low", "context", "length2"];
const METHODS = ["get", "poll", "step", "name2"];
const TEXTS = ['"@0"', '"@1.a"', '""', '"a"', '"next"', '"poll"', '"é"'];
const NUMBERS = ["0", "1", "2", "3", "7", "-1", "200", "70000", "0.5", "2147483647"];
const OPERATORS = ["+", "-", "*", "&", "|", "^", "<<", ">>", ">>>", "<", "<=", ">", "===", "!=="];

/** TypeScript would read `a < b > (c)` as a call with a type argument. */
const operation = (left, operator, right) =>
  `((${left} ${operator === "<" && right.includes(" > ") ? "<=" : operator} ${right}) as any)`;

/** What every program may call. It hides nothing from the linker: it is compiled with them. */
export const PRELUDE = `
export function show<T>(label: number, value: T): any {
  console.log(label, typeof value === "object" && value !== null ? "object" : typeof value === "function" ? "function" : value);
  return value;
}
export function failed(label: number, error: any): void {
  console.log(label, "threw", error instanceof Error ? error.name : typeof error, error instanceof TypeError ? "" : error instanceof Error ? error.message : "");
}
`;

class Writer {
  constructor(seed) {
    this.random = new Random(seed, "program");
    this.labels = 0;
    this.names = 0;
    /** Each function calls only those of a lower rank, and each method only earlier names, so that all of it ends. */
    this.functions = [];
    this.classes = [];
    this.globals = [];
    // A tidy program is one that the linker can prove much about. A wild one must make it hold back.
    this.wildness = this.pick([0, 0, 0.03, 0.1, 0.3]);
  }

  chance(odds) {
    return this.random.fraction() < odds;
  }
  below(count) {
    return Math.floor(this.random.fraction() * count);
  }
  pick(choices) {
    return choices[this.below(choices.length)];
  }
  some(most, make) {
    return Array.from({ length: this.below(most + 1) }, (_, i) => make(i));
  }
  isWild() {
    return this.chance(this.wildness);
  }
  /** Picks among makers, of which those that give nothing do not apply here. */
  first(makers) {
    for (;;) {
      const made = this.pick(makers)();
      if (made) return made;
    }
  }

  /** An expression that most likely gives an instance of `type`. */
  object(scope, type, depth) {
    if (this.isWild())
      return this.pick(["(undefined as any)", "(null as any)", `(${this.value(scope, depth - 1)} as any)`]);
    const known = [...scope.objects, ...this.globals].filter((one) => one.type === type).map(({ name }) => name);
    const holders = [...scope.objects, ...this.globals].filter((one) => one.type?.holds === type);
    const makers = [
      () => known.length > 0 && this.pick(known),
      () => known.length > 0 && this.pick(known),
      () => holders.length > 0 && `${this.pick(holders).name}.next`,
      () => (known.length === 0 || (!type.isRare && this.chance(0.5))) && this.make(scope, type, depth),
    ];
    return this.first(makers);
  }

  make(scope, type, depth) {
    const heirs = this.classes.filter(({ base, rank }) => base === type && !type.isRare && rank < scope.rank);
    const made = this.pick([type, type, ...heirs]);
    const held = made.holds ? this.object(scope, made.holds, depth - 1) : "undefined";
    return `(new ${made.name}(${this.value(scope, Math.min(depth - 1, 1))}, ${held}) as any)`;
  }

  anyObject(scope, depth) {
    const types = this.classes.filter(
      (type) => type.rank < scope.rank || scope.objects.some((one) => one.type === type),
    );
    const type = this.pick(types);
    if (!type) return undefined;
    const own = scope.objects.filter((one) => one.type === type);
    return { type, text: type.rank < scope.rank ? this.object(scope, type, depth) : this.pick(own).name };
  }

  fieldOf(scope, depth) {
    const target = this.anyObject(scope, depth);
    if (!target) return undefined;
    const field = this.pick(this.isWild() ? FIELDS : target.type.fields);
    return this.isWild()
      ? `${target.text}[${this.pick([`"${field}"`, `key("${field}")`])}]`
      : `${target.text}.${field}`;
  }

  call(scope, depth) {
    const args = () => this.some(2, () => this.value(scope, depth - 1)).join(", ");
    if (this.chance(0.4) && this.functions.length > 0) {
      const { name, type } = this.pick(this.functions);
      if (type && type.rank >= scope.rank) return undefined;
      return `${name}(${type ? this.object(scope, type, depth - 1) : this.value(scope, depth - 1)}, ${args()})`;
    }
    const target = this.anyObject(scope, depth - 1);
    const methods = target?.type.rank < scope.rank ? METHODS : METHODS.slice(0, scope.method ?? 0);
    const method = target && this.pick(methods.filter((name) => target.type.methods.includes(name) || this.isWild()));
    if (!method) return undefined;
    if (/^\w+$/.test(target.text) && this.chance(0.1)) return `(${target.text}?.${method}())`;
    if (!this.isWild()) return `${target.text}.${method}(${args()})`;
    return this.pick([
      `${target.text}[key("${method}")](${args()})`,
      `apply(${target.text}.${method}, ${this.value(scope, 0)})`,
    ]);
  }

  value(scope, depth) {
    const inner = () => this.value(scope, depth - 1);
    const variable = () =>
      this.pick([...scope.values, ...this.globals.filter(({ type }) => !type).map(({ name }) => name)]);
    const literal = () =>
      `(${this.pick(this.chance(0.75) ? NUMBERS : [...TEXTS, "true", "false", "undefined", "null"])} as any)`;
    if (depth <= 0) return this.first([literal, variable, variable]);
    return this.first([
      literal,
      variable,
      () => this.fieldOf(scope, depth),
      () => this.fieldOf(scope, depth),
      () => this.call(scope, depth),
      () => this.call(scope, depth),
      () => operation(inner(), this.pick(OPERATORS), inner()),
      () => operation(inner(), this.pick(OPERATORS), inner()),
      () => `(${inner()} ${this.pick(["&&", "||", "??"])} ${inner()})`,
      () => `(${this.test(scope, depth - 1)} ? ${inner()} : ${inner()})`,
      () => `(!${this.test(scope, depth - 1)} as any)`,
      () => `show(${this.labels++}, ${inner()})`,
      () => this.chance(0.3) && `([${inner()}, ${inner()}] as any[])[${this.below(3)}]`,
      () => this.chance(0.3) && `({ a: ${inner()}, b: ${inner()} } as any).${this.pick(["a", "b", "low"])}`,
      () => this.chance(0.3) && `(bytes.getAt(${this.below(6)}, "u16") as any)`,
      () => this.isWild() && this.reflection(scope, depth),
      () => this.isWild() && `${inner()}.a`,
    ]);
  }

  reflection(scope, depth) {
    const target = this.anyObject(scope, depth - 1);
    if (!target) return undefined;
    const { text, type } = target;
    return this.pick([
      `(Object.keys(${text}).join() as any)`,
      `(Object.values(${text}).length as any)`,
      `({ ...${text} } as any).a`,
      `((${text} instanceof ${type.name}) as any)`,
      `(Array.isArray(${text}) as any)`,
      `(("" + ${text}) as any)`,
      `${text}.constructor.name`,
      `((${text}.b === ${text}.b) as any)`,
    ]);
  }

  test(scope, depth) {
    const value = () => this.value(scope, depth);
    return this.first([
      value,
      () => `!${value()}`,
      () => `(${value()} ${this.pick(["===", "!=="])} undefined)`,
      () => `((${value()} ${this.pick(["&", ">>>"])} ${value()}) ${this.pick(["===", "!=="])} 0)`,
      () => this.anyObject(scope, 1)?.text,
      () => depth > 0 && `(${this.test(scope, depth - 1)} ${this.pick(["&&", "||"])} ${this.test(scope, depth - 1)})`,
    ]);
  }

  block(scope, depth, most = 3) {
    const inner = { ...scope, values: [...scope.values], objects: [...scope.objects] };
    return `{\n${this.some(most, () => this.statement(inner, depth - 1)).join("\n")}\n}`;
  }

  statement(scope, depth) {
    const value = () => this.value(scope, 2);
    const name = `v${this.names++}`;
    const declare = (text, list, entry) => (list.push(entry), text);
    const assigned = () =>
      this.pick([...scope.values, ...this.globals.filter(({ type }) => !type).map((one) => one.name)]);
    const simple = [
      () => `show(${this.labels++}, ${value()});`,
      () => `show(${this.labels++}, ${value()});`,
      () => declare(`let ${name}: any = ${value()};`, scope.values, name),
      () => `const ${name}: any = ${value()};`,
      () => assigned() && `${assigned()} ${this.pick(["=", "=", "+="])} ${value()};`,
      () => {
        const call = this.call(scope, 2);
        return call && `${call};`;
      },
      () => {
        const field = this.fieldOf(scope, 1);
        return field && `${field} ${this.pick(["=", "=", "|="])} ${value()};`;
      },
      () => {
        const target = this.anyObject(scope, 1);
        return target && declare(`const ${name}: any = ${target.text};`, scope.objects, { name, type: target.type });
      },
      () => {
        const target = this.anyObject(scope, 1);
        return target && `const { ${this.pick(target.type.fields)}: ${name} } = ${target.text};`;
      },
      () => {
        // What was read must stay as it was when its source changes.
        const source = this.chance(0.5) ? this.fieldOf(scope, 0) : assigned();
        const change = `${source} = ${this.pick(NUMBERS)};`;
        return source && `const ${name}: any = ${source}; ${change} show(${this.labels++}, ${name});`;
      },
      () => this.chance(0.3) && `bytes.setAt(${this.below(4)}, "u16", ${value()});`,
      () => this.isWild() && this.mischief(scope),
    ];
    if (depth <= 0) return this.first(simple);
    const closure = {
      ...scope,
      objects: scope.objects.filter((one) => one.name !== "(this as any)"),
      exits: ["return 1;"],
    };
    const loop = { ...scope, exits: [...scope.exits, "break;", "continue;"] };
    return this.first([
      ...simple,
      () => `if (${this.test(scope, 1)}) ${this.block(scope, depth)}`,
      () => `if (${this.test(scope, 1)}) ${this.block(scope, depth)} else ${this.block(scope, depth)}`,
      () =>
        `if (${this.test(scope, 1)}) ${this.pick([...scope.exits, ...scope.exits, `throw new RangeError("r${this.labels++}");`])}`,
      () => `for (let ${name} = 0; ${name} < 2; ${name}++) ${this.block(loop, depth, 2)}`,
      () => this.chance(0.5) && `try ${this.block(scope, depth)} catch (error) { failed(${this.labels++}, error); }`,
      () => this.chance(0.2) && `try ${this.block(scope, depth)} finally ${this.block({ ...scope, exits: [] }, 0, 2)}`,
      // The compiler lets no closure use a variable that a loop declares.
      () =>
        !scope.exits.includes("break;") &&
        this.chance(0.5) &&
        `show(${this.labels++}, apply((): any => { ${this.statement({ ...closure, values: [...scope.values] }, 0)} return ${this.value(closure, 1)}; }, 0));`,
    ]);
  }

  mischief(scope) {
    const target = this.anyObject(scope, 1);
    if (!target) return undefined;
    const { text, type } = target;
    return this.pick([
      `delete ${text}.${this.pick(type.fields)};`,
      `${text}.${this.pick(METHODS)} = constant;`,
      `${text}.b = ${this.pick(["constant", "ownA"])}; show(${this.labels++}, ${text}.b());`,
      `${text}.next = undefined;`,
      `Object.assign(${text}, { a: 9 });`,
      `Object.setPrototypeOf(${text}, { get: constant, low: 4 });`,
      `escaped = ${text};`,
      `if (escaped) show(${this.labels++}, escaped.${this.pick(FIELDS)});`,
    ]);
  }

  body(scope, most = 3) {
    const inner = { ...scope, values: [...scope.values], objects: [...scope.objects], exits: ["return 5;"] };
    const statements = this.chance(1 / most) ? [] : this.some(most, () => this.statement(inner, 1));
    return `{\n${statements.join("\n")}\nreturn ${this.value(inner, 2)};\n}`;
  }

  writeFunction() {
    const type = this.chance(0.6) ? this.pick(this.classes) : undefined;
    const name = `f${this.functions.length}`;
    const scope = {
      rank: this.classes.length,
      values: type ? ["y"] : ["x", "y"],
      objects: type ? [{ name: "x", type }] : [],
    };
    const text = `${this.chance(0.2) ? "/** @inline */\n" : ""}function ${name}(x: any, y?: any, _?: any): any ${this.body(scope)}`;
    this.functions.push({ name, type });
    return text;
  }

  writeClass() {
    const rank = this.classes.length;
    const base = this.chance(0.25) ? this.pick(this.classes) : undefined;
    const holds = base ? base.holds : this.pick(this.classes);
    const methods = METHODS.filter(() => this.chance(0.5));
    const own = FIELDS.filter(
      (field) => field !== "next" && !base?.fields.includes(field) && (field === "a" || this.chance(0.5)),
    );
    const fields = [...own, ...(base?.fields ?? [])];
    const type = {
      name: `C${rank}`,
      rank,
      base,
      holds,
      fields,
      methods: [...methods, ...(base?.methods ?? [])],
      isRare: this.chance(0.5),
    };
    const self = { name: "(this as any)", type };
    const scope = { rank, values: ["x"], objects: [self], exits: [] };
    const stores = own
      .filter(() => !this.chance(0.15))
      .map((field) => {
        const early = this.chance(0.15)
          ? this.statement({ ...scope, values: ["x"], objects: [self], method: METHODS.length }, 0)
          : this.chance(0.15)
            ? `show(${this.labels++}, (this as any).${field});`
            : "";
        return `${early}\n${this.chance(0.1) ? "if (x) " : ""}this.${field} = ${this.value({ ...scope, objects: [] }, 1)};`;
      });
    if (!base) stores.splice(this.chance(0.8) ? 0 : stores.length, 0, "this.next = next;");
    this.classes.push(type);
    const written = methods.map((name) => {
      const inner = { rank, values: ["x", "y"], objects: [self], method: METHODS.indexOf(name) };
      return `${base?.methods.includes(name) ? "override " : ""}${name}(x?: any, y?: any): any ${this.body(inner)}`;
    });
    return `${this.chance(0.6) ? "/** @packed */\n" : ""}class ${type.name}${base ? ` extends ${base.name}` : ""} {
${[...own, ...(base ? [] : ["next"])].map((field) => `${field}: any;`).join(" ")}
constructor(x: any, next: any) {\n${base ? "super(x, next);\n" : ""}${stores.join("\n")}\n}
${written.join("\n")}\n}`;
  }

  write(isLast) {
    const parts = [];
    const declared = [];
    const scope = () => ({ rank: this.classes.length, values: [], objects: [], exits: [] });
    const guarded = (text) => `try { ${text} } catch (error) { failed(${this.labels++}, error); }`;
    const acts = [];
    for (let i = 0, count = 3 + this.below(5); i < count; i++) {
      if (this.chance(0.4)) {
        const name = `g${this.globals.length}`;
        declared.push(`let ${name}: any${this.chance(0.7) ? ` = ${this.pick(NUMBERS)}` : ""};`);
        this.globals.push({ name });
      }
      if (this.classes.length >= 4 || this.chance(0.4)) {
        parts.push(this.writeFunction());
        continue;
      }
      parts.push(this.writeClass());
      const type = this.classes.at(-1);
      if (!type.isRare && this.chance(0.5)) continue;
      const name = `g${this.globals.length}`;
      const made = this.make(scope(), type, 1);
      // Only the last program of an image may end it.
      if (isLast) acts.push(`const ${name}: any = ${made};`);
      else acts.push(`let ${name}: any;`, guarded(`${name} = ${made};`));
      this.globals.push({ name, type });
    }
    const calls = Array.from({ length: 8 }, () => this.call(scope(), 2) ?? "0");
    const bodies = [
      ...Array.from({ length: 4 }, () => this.body(scope(), 6)),
      ...calls.map((call) => `{ return ${call}; }`),
    ];
    // What was stored is shown at the end.
    for (const { name, type } of this.globals)
      bodies.push(
        `{ ${(type?.fields.map((field) => `${name}.${field}`) ?? [name]).map((one) => `show(${this.labels++}, ${one});`).join(" ")} }`,
      );
    const scenes = bodies.map((body, i) => `function scene${i}(): any ${body}`);
    const play = scenes.map((_, i) => guarded(`show(${this.labels++}, scene${i}());`));
    acts.push(`function play(): void {\n${play.join("\n")}\n}`, "play();");
    if (this.chance(0.5)) acts.push(guarded("scene0();"));
    if (isLast) acts.push(...this.some(3, () => this.statement(scope(), 0)));
    return `import { failed, show } from "./prelude.js";
const bytes = Buffer.alloc(6);
let escaped: any;
function key(name: string): string { return name; }
function apply<T>(f: any, x: T): any { return f(x); }
function constant(): number { return 8; }
function ownA(this: any): any { return this.a; }
${[...declared, ...parts, ...scenes, ...acts].join("\n")}
`;
  }
}

/** A module that shows what it computes. Unless it `isLast`, no exception leaves it. */
export const generateProgram = (seed, isLast) => new Writer(seed).write(isLast);
