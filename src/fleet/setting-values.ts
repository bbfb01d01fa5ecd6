// What a person means by a setting's value, wherever it is typed.
import { InputError } from "../base/errors.js";
import { findName, notAmong } from "../base/spelling.js";
import { quote } from "../base/words.js";

const SWITCH_WORDS = new Map(
  Object.entries({ true: true, on: true, yes: true, 1: true, false: false, off: false, no: false, 0: false }),
);
/** Of a step. Decimal fractions do not divide exactly. */
const STEP_TOLERANCE = 1e-6;

export interface SettingShape {
  name: string;
  type: "number" | "boolean" | "choice";
  choices?: string[];
  min?: number;
  max?: number;
  step?: number;
}

/** YAML may have read the word `off` as false. */
export function choiceMeant(value: unknown, choices: string[]): string | undefined {
  const isMeant = (choice: string): boolean => SWITCH_WORDS.get(choice.toLowerCase()) === value;
  return findName(String(value), choices) ?? choices.find(isMeant);
}

/** The value as a device holds it. It throws an `InputError` that names the cause; the range is the device's to check. */
export function deviceValue(setting: SettingShape, written: string | number | boolean): number | boolean {
  const { name, type, choices, min, max, step } = setting;
  if (choices) {
    const choice = choiceMeant(written, choices);
    if (choice === undefined) throw new InputError(notAmong(String(written), choices, `a choice of ${name}`));
    return choices.indexOf(choice);
  }
  const text = String(written).trim().toLowerCase();
  const refusal = (wayOut: string): Error =>
    new InputError(`${quote(String(written))} is no value for ${name}. ${wayOut}`);
  if (type === "boolean") {
    const value = SWITCH_WORDS.get(text);
    if (value === undefined) throw refusal("Write true or false");
    return value;
  }
  const value = Number(text);
  if (!/^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/.test(text) || !Number.isFinite(value))
    throw refusal("Write a number, as in 42 or 0.5");
  if (step === undefined || value < (min ?? value) || value > (max ?? value)) return value;
  const steps = (value - (min ?? 0)) / step;
  if (Math.abs(steps - Math.round(steps)) <= STEP_TOLERANCE) return value;
  const near = [Math.floor(steps), Math.ceil(steps)].map((count) =>
    Number(((min ?? 0) + count * step).toPrecision(12)),
  );
  throw refusal(`It goes in steps of ${step}: write ${near.filter((one) => one <= (max ?? one)).join(" or ")}`);
}
