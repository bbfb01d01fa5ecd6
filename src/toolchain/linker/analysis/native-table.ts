// What the runtime's functions give, by their C sources. One that is not listed is taken to print its arguments and
// to give anything. One that gives nothing here moves the program's values, which `calls.ts` follows.
import type { Value } from "./values.js";
import { BUFFER, FALSE, Kind, NUMBER, TEXT, TRUE, UNDEFINED } from "./values.js";
import { Named } from "./world.js";

type Natives = Record<string, Value[] | undefined>;

const giving = (results: Value[], names: string): Natives =>
  Object.fromEntries(names.split(" ").map((name) => [name, results]));

export const BUILT_IN_NATIVES: Record<number, Natives | undefined> = {
  [Named.Math]: giving([NUMBER], "ceil floor round abs random randomInt log pow idiv imod imul min max"),
  [Named.Object]: giving([], "assign keys values setPrototypeOf"),
  [Named.Array]: giving([TRUE, FALSE], "isArray"),
  [Named.Buffer]: { ...giving([BUFFER], "alloc"), ...giving([BUFFER, UNDEFINED], "from digest") },
  [Named.DeviceScript]: {
    ...giving([], "suspend _twinMessage"),
    ...giving([NUMBER], "millis"),
    ...giving([TEXT, UNDEFINED], "format"),
  },
  [Named.Json]: { ...giving([], "parse"), ...giving([TEXT, UNDEFINED], "stringify") },
};

const NATIVES_BY_KIND: Record<number, Natives | undefined> = {
  [Kind.Buffer]: {
    ...giving([UNDEFINED], "blitAt fillAt fillRandom rotate"),
    ...giving([NUMBER, UNDEFINED], "indexOf"),
    ...giving([TEXT, UNDEFINED], "toString"),
    ...giving([BUFFER, UNDEFINED], "encrypt"),
  },
  [Kind.Text]: {
    ...giving([NUMBER, UNDEFINED], "indexOf charCodeAt"),
    ...giving([TEXT, UNDEFINED], "charAt slice toLowerCase toUpperCase"),
  },
  [Kind.Native]: giving([], "resume"),
};

export function nativeResultsOf(self: Value, name: string): Value[] | undefined {
  const natives = self.kind === Kind.BuiltIn ? BUILT_IN_NATIVES[self.id] : NATIVES_BY_KIND[self.kind];
  return natives && Object.hasOwn(natives, name) ? natives[name] : undefined;
}

/** The runtime looks these up, and starts each in a fiber. */
export const CALLED_BY_RUNTIME = ["_onPacket", "_onServerPacket", "_socketOnEvent"];
