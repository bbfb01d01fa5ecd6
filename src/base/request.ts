import type { ZodType } from "zod";
import { InputError } from "./errors.js";

const ILL_FORMED = "is not well-formed Unicode: it has half of a surrogate pair";

/** Refuses a value at its first faulty field. `whole` is what the error calls a value that is wrong as a whole. */
export function parseRequest<T>(schema: ZodType<T>, value: unknown, whole = "request"): T {
  const refusal = ({ path, message }: { path: PropertyKey[]; message: string }): InputError =>
    new InputError(`${path.join(".") || whole}: ${message}`);
  const result = schema.safeParse(value);
  if (!result.success) throw refusal(result.error.issues[0]);
  const path = findIllFormed(result.data);
  if (path) throw refusal({ path, message: ILL_FORMED });
  return result.data;
}

/** The path to the first text in a value that UTF-8 cannot carry. Such text would reach the fleet as another. */
function findIllFormed(value: unknown): string[] | undefined {
  if (typeof value === "string") return /\p{Surrogate}/u.test(value) ? [] : undefined;
  if (typeof value !== "object" || value === null) return undefined;
  for (const [field, inner] of Object.entries(value)) {
    const path = findIllFormed(inner);
    if (path) return [field, ...path];
  }
  return undefined;
}
