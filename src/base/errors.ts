/** The user gave something unusable. The message names the place, the cause and the way out. */
export class InputError extends Error {}

/** The input was sound, but the work failed. */
export class OperationError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
