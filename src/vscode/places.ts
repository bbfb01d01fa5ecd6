// Finds the user's lines in what the commands and the boards print.

export interface Finding {
  /** As it was printed: absolute, or from the project's folder. */
  file: string;
  line: number;
  message: string;
  isWarning: boolean;
}

/** `bed.ts:7: Cannot find name`, as `check`, `sim` and `update` print it. */
export function findingIn(printed: string): Finding | undefined {
  const [, warning, file, line, message] = /^(Warning: )?(.+?\.(?:ts|ya?ml|json)):(\d+): (.*)/i.exec(printed) ?? [];
  if (file !== undefined && !file.startsWith("in a simulation, "))
    return { file, line: Number(line), message, isWarning: warning !== undefined };
  const fault = /^Warning: (in a simulation, .*)/.exec(printed)?.[1];
  return fault === undefined ? undefined : faultIn(fault);
}

/** The innermost of the user's lines in an error's or a panic's stack, as in `boom (at bed.ts:7, from bed.ts:2)`. */
export function faultIn(message: string): Finding | undefined {
  const [, file, line] = /\bat ((?:(?!\bat )[^;(])+?\.ts):(\d+)/.exec(message) ?? [];
  return file === undefined ? undefined : { file, line: Number(line), message, isWarning: false };
}
