import { InputError } from "../base/errors.js";
import { printable } from "../base/words.js";

/** Lines and columns count from 1. */
export interface Place {
  line: number;
  column: number;
}

export interface Problem extends Place {
  file: string;
  message: string;
}

const PROBLEMS_SHOWN = 10;

export function lineOf({ file, line, message }: Problem): string {
  return printable(`${file}:${line}: ${message}`);
}

/** What is wrong with a file, in the order of its lines. An editor reads `problems`; a terminal shows `message`. */
export class FileError extends InputError {
  readonly problems: Problem[];

  constructor(problems: Problem[]) {
    const distinct = new Map(problems.map((problem) => [lineOf(problem), problem]));
    const sorted = [...distinct.values()].sort((a, b) => a.line - b.line || a.column - b.column);
    const lines = sorted.slice(0, PROBLEMS_SHOWN).map(lineOf);
    if (sorted.length > PROBLEMS_SHOWN) lines.push(`... and ${sorted.length - PROBLEMS_SHOWN} more.`);
    super(lines.join("\n"));
    this.problems = sorted;
  }
}
