import { formatDuration } from "../../base/duration.js";
import { quote } from "../../base/words.js";
import type { YamlFile } from "../../yaml/file.js";
import type { FleetOutput } from "../model.js";
import type { DeviceEntry } from "../schema/device.js";
import { type Located, lookUp } from "./names.js";
import type { PinLedger } from "./pins.js";

/** Each is a service of the runtime, which has room for 32 with its own and the sensors'. */
const OUTPUTS_MAX = 8;

type Entry = Located<DeviceEntry["outputs"][string]> & { name: string };

/** `floors` are the fleet's, and `ownFloors` those of the device's subscriptions. */
export function resolveOutputs(
  file: YamlFile,
  stacks: Entry[][],
  pins: PinLedger,
  floors: string[],
  ownFloors: string[],
): FleetOutput[] {
  const entries = stacks.flatMap((stack) => stack.slice(-1));
  if (entries.length > OUTPUTS_MAX)
    file.report(entries[OUTPUTS_MAX].path, `a board has at most ${OUTPUTS_MAX} outputs.`);
  const outputs = entries.map(({ name, value, path }): FleetOutput => {
    const { activeLow, maxOn, rest = 0, minOn, priority } = value;
    const reference = value.floor && { value: value.floor, path: [...path, "floor"] };
    const floor = reference ? lookUp(file, reference, floors, "a floor") : undefined;
    if (floor !== undefined && !ownFloors.includes(floor))
      file.report([...path, "floor"], `${quote(floor)} belongs to another subscription. Add the device to that one.`);
    if (priority && !reference)
      file.report([...path, "priority"], 'a priority orders those who wait for a floor. Give the output a "floor".');
    if (minOn && maxOn && minOn > maxOn)
      file.report([...path, "minOn"], `the least run is longer than the longest, ${formatDuration(maxOn)}.`);
    const pin = pins.claim({ value: value.pin, path: [...path, "pin"] }, "output", quote(name));
    const rules = { ...(minOn && { minOnMs: minOn }), ...(priority && { priority }) };
    return { name, pin, activeLow, floor, maxOnMs: maxOn, restMs: rest, ...rules };
  });
  interlock(file, entries, outputs);
  return outputs;
}

/** It is enough that one of two outputs names the other. The longer of their dead times holds both ways. */
function interlock(file: YamlFile, entries: Entry[], outputs: FleetOutput[]): void {
  const names = outputs.map(({ name }) => name);
  const named = entries.map(({ name, value, path }) =>
    [value.interlock ?? []].flat().map((other) => {
      const at = [...path, "interlock"];
      const found = lookUp(file, { value: other, path: at }, names, "an output of this device");
      if (found === name) file.report(at, `${quote(name)} cannot be interlocked with itself. Name another output.`);
      return found;
    }),
  );
  entries.forEach(({ value: { deadTime = 0 }, path }, i) => {
    const interlocks = entries
      .filter((_, k) => named[i].includes(names[k]) || named[k].includes(names[i]))
      .map(({ name, value }) => ({ name, deadMs: Math.max(deadTime, value.deadTime ?? 0) }));
    if (interlocks.length > 0) outputs[i].interlocks = interlocks;
    else if (deadTime > 0 && named[i].length === 0)
      file.report([...path, "deadTime"], 'a dead time lies between interlocked outputs. Name one with "interlock".');
  });
}
