import { basename, dirname } from "node:path";
import { z } from "zod";
import { scenarioProblems } from "../../../sim/scenario/parse.js";
import { scenarioSchema } from "../../../sim/scenario/schema.js";
import { resolveFleet } from "../../fleet/resolve/fleet.js";
import { fleetSchema } from "../../fleet/schema/fleet.js";
import { YamlFile } from "../../yaml/file.js";
import { FileError, type Problem } from "../../yaml/problems.js";
import { messageOf } from "../../base/errors.js";
import type { JsonSchema } from "./json-schema.js";
import { setAside } from "./set-aside.js";

export type FileKind = "fleet" | "scenario";

export type Mark = Problem & { isWarning?: boolean };

/** Blanking an entry may leave the one around it incomplete, and so on outwards. */
const READINGS_MAX = 8;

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

/** The problems and warnings that the commands report. A command stops at the first kind of error, and this goes on. */
export function problemsIn(kind: FileKind, text: string, path: string): Mark[] {
  const marks = kind === "fleet" ? fleetMarks(text, path) : thrownBy(() => scenarioProblems(text, path), path);
  // A fault in a board file has no place in this text.
  return marks.map((mark) => {
    const { file, line, message } = mark;
    return file === path ? mark : { file: path, line: 1, column: 1, message: `${file}:${line}: ${message}` };
  });
}

function fleetMarks(written: string, path: string): Mark[] {
  const marks: Mark[] = [];
  const blanked: string[] = [];
  let text = written;
  for (let reading = 0; reading < READINGS_MAX; reading++) {
    let warnings: Problem[] | undefined;
    const problems = thrownBy(() => {
      const file = new YamlFile(text, path);
      const entry = file.decode(fleetSchema);
      warnings = file.warnings;
      resolveFleet(file, entry, true);
      return [];
    }, path);
    const isConsequence = ({ message }: Problem): boolean =>
      blanked.some((key) => message.includes(`"${key}"`)) ||
      (reading > 0 && /is empty|is missing|has no value/.test(message));
    marks.push(...problems.filter((problem) => !isConsequence(problem)));
    if (warnings) return [...marks, ...warnings.map((warning) => ({ ...warning, isWarning: true }))];
    const rest = setAside(text, problems);
    if (rest.text === text) break;
    text = rest.text;
    blanked.push(...rest.keys);
  }
  return marks;
}

function thrownBy(read: () => Problem[], path: string): Problem[] {
  try {
    return read();
  } catch (error) {
    return error instanceof FileError
      ? error.problems
      : [{ file: path, line: 1, column: 1, message: messageOf(error) }];
  }
}

export function jsonSchemaOf(kind: FileKind): JsonSchema {
  return z.toJSONSchema(SCHEMAS[kind], { io: "input", unrepresentable: "any" }) as JsonSchema;
}
