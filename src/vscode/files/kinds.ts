import { basename, dirname } from "node:path";
import { z } from "zod";
import { scenarioProblems } from "../../../sim/scenario/parse.js";
import { scenarioSchema } from "../../../sim/scenario/schema.js";
import { parseFleet } from "../../fleet/fleet.js";
import { fleetSchema } from "../../fleet/schema/fleet.js";
import { FileError, type Problem } from "../../yaml/problems.js";
import { messageOf } from "../../base/errors.js";
import type { JsonSchema } from "./json-schema.js";

export type FileKind = "fleet" | "scenario";

const SCHEMAS = { fleet: fleetSchema, scenario: scenarioSchema };

/** Other tools have a fleet.yaml and scenarios too, so the top-level keys decide along with the name. */
export function kindOfFile(path: string, text: string): FileKind | undefined {
  if (!/\.ya?ml$/i.test(path)) return undefined;
  const keys = [...text.matchAll(/^\ufeff?(\w+) *:/gm)].map(([, key]) => key.toLowerCase());
  const ours = (kind: FileKind): number => keys.filter((key) => Object.hasOwn(SCHEMAS[kind].shape, key)).length;
  const fits = (kind: FileKind): boolean => 2 * ours(kind) >= keys.length;
  if (/^fleet\.ya?ml$/i.test(basename(path))) return fits("fleet") ? "fleet" : undefined;
  const isNamedSo = /scenario/i.test(basename(path)) || /^scenarios$/i.test(basename(dirname(path)));
  const readsSo = keys.includes("duration") && ours("scenario") >= 2;
  return (isNamedSo || readsSo) && fits("scenario") ? "scenario" : undefined;
}

/** The same problems that the commands report. */
export function problemsIn(kind: FileKind, text: string, path: string): Problem[] {
  try {
    if (kind === "scenario") return scenarioProblems(text, path);
    parseFleet(text, path, { checkSources: true });
    return [];
  } catch (error) {
    const problems =
      error instanceof FileError ? error.problems : [{ file: path, line: 1, column: 1, message: messageOf(error) }];
    // A fault in a board file has no place in this text.
    return problems.map((problem) => {
      const { file, line, message } = problem;
      return file === path ? problem : { file: path, line: 1, column: 1, message: `${file}:${line}: ${message}` };
    });
  }
}

export function jsonSchemaOf(kind: FileKind): JsonSchema {
  return z.toJSONSchema(SCHEMAS[kind], { io: "input", unrepresentable: "any" }) as JsonSchema;
}
