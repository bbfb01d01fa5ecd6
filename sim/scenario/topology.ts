import type { YamlFile } from "../../src/yaml/file.js";
import { quote } from "../../src/base/words.js";
import { lookUp } from "./names.js";
import type { ScenarioDocument } from "./schema.js";

type Topology = NonNullable<ScenarioDocument["topology"]>;
export type Shape = Extract<Topology, string>;

/** Whether the devices at places `a` and `b`, with `a` first, are neighbours among `count`. */
const SHAPES: Record<Shape, (a: number, b: number, count: number) => boolean> = {
  line: (a, b) => b === a + 1,
  ring: (a, b, count) => b === a + 1 || (a === 0 && b === count - 1),
  star: (a) => a === 0,
  mesh: () => true,
  grid(a, b, count) {
    const width = Math.ceil(Math.sqrt(count));
    return b === a + width || (b === a + 1 && b % width !== 0);
  },
};

export function linksOfShape(shape: Shape, count: number): [number, number][] {
  const links: [number, number][] = [];
  for (let a = 0; a < count; a++)
    for (let b = a + 1; b < count; b++) if (SHAPES[shape](a, b, count)) links.push([a, b]);
  return links;
}

export function resolveLinks(file: YamlFile, topology: Topology, names: string[]): [number, number][] {
  if (typeof topology === "string") return linksOfShape(topology, names.length);
  // Only a written `[]` means that nobody is linked.
  const line = file.text.split(/\r\n?|\n/)[file.placeOf(["topology"]).line - 1];
  if (topology.length === 0 && !line.includes("[")) file.report(["topology"], '"topology" has no value. Give it one.');
  return topology.map((pair, index) => {
    const refuse = (cause: string): void => file.report(["topology", index], cause);
    const [a, b] = pair.map((name) => lookUp(name, names, "a device", refuse));
    if (a === b) refuse(`this links ${quote(a)} to itself. Name two devices.`);
    return [names.indexOf(a), names.indexOf(b)];
  });
}

/** The hops from the device at `from` to the one farthest from it. */
export function hopsToFarthest(shape: Shape, count: number, from: number): number {
  const links = linksOfShape(shape, count);
  const hops = new Map([[from, 0]]);
  for (const [near, distance] of hops)
    for (const ends of links)
      if (ends.includes(near)) for (const end of ends) if (!hops.has(end)) hops.set(end, distance + 1);
  return Math.max(...hops.values());
}
