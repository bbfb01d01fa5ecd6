import { quote } from "../../base/words.js";
import { SETTINGS_MAX } from "../../protocol/upkeep/wire.js";
import type { FleetSetting } from "../model.js";
import { choiceMeant } from "../setting-values.js";
import type { SettingEntry } from "../schema/device.js";
import { notAmong, suggest } from "../../base/spelling.js";
import type { YamlFile } from "../../yaml/file.js";
import { checkDistinct, type Located } from "./names.js";

type Layer = Located<SettingEntry> & { name: string };

/** Each stack is what a kind and then its device say of one setting: a map declares it, a bare value sets it. */
export function resolveSettings(file: YamlFile, stacks: Layer[][], isAnnounced: boolean): FleetSetting[] {
  const firsts = stacks.map(([{ name, path }]) => ({ value: name, path }));
  checkDistinct(file, firsts);
  if (stacks.length > SETTINGS_MAX)
    file.report(firsts[SETTINGS_MAX].path, `a board has at most ${SETTINGS_MAX} settings.`);
  const inherited = firsts.filter(({ path }) => path[0] === "kinds").map(({ value }) => value);
  // Beside a kind's settings, a new name with a bare value is far more likely a slip than a declaration.
  for (const [{ name, value, path }] of stacks)
    if (inherited.length > 0 && path[0] !== "kinds" && typeof value !== "object")
      file.report(
        path,
        `${quote(name)} is not a setting of its kind. ${suggest(name, inherited)} A new one needs "default".`,
      );
  const settings = stacks.map((stack) => resolveSetting(file, stack));
  settings.forEach((setting, i) => {
    const word = setting.type === "choice" && setting.choices.find((choice) => choice.toLowerCase() === "none");
    if (word && isAnnounced)
      file.warn(firsts[i].path, `Home Assistant shows the choice ${quote(word)} as unknown. Use another word.`);
  });
  return settings;
}

function resolveSetting(file: YamlFile, stack: Layer[]): FleetSetting {
  const declarations = stack.map(({ value }) => (typeof value === "object" ? value : { default: value }));
  const merged: Extract<SettingEntry, object> = Object.assign({}, ...declarations);
  const { choices, default: value = choices?.[0], ...range } = merged;
  const { name, path } = stack[stack.length - 1];
  if (choices) {
    checkDistinct(
      file,
      choices.map((choice) => ({ value: choice, path })),
    );
    if (Object.keys(range).length > 0)
      file.report(path, `${quote(name)} has choices, so it has no ${Object.keys(range).join(" or ")}.`);
    const chosen = choiceMeant(value, choices);
    if (chosen === undefined) file.report(path, notAmong(String(value), choices, `a choice of ${quote(name)}`));
    return { name, type: "choice", value: chosen ?? choices[0], choices };
  }
  if (value === undefined || typeof value === "string") {
    const cause =
      value === undefined
        ? `${quote(name)} has no "default". Add it`
        : `${quote(value)} is not a number, nor true or false. For a word, list "choices"`;
    file.report(path, `${cause}.`);
    return { name, type: "number", value: 0 };
  }
  if (typeof value !== typeof (declarations[0].default ?? value))
    file.report(
      path,
      `${quote(name)} must be ${typeof value === "number" ? "true or false" : "a number"}, as in its kind.`,
    );
  else if (typeof value === "boolean" && Object.keys(range).length > 0)
    file.report(path, `${quote(name)} is a switch, so it has no ${Object.keys(range).join(" or ")}.`);
  if (typeof value === "boolean") return { name, type: "boolean", value };
  const { min = -Infinity, max = Infinity } = range;
  if (min > max) file.report(path, `the min of ${quote(name)}, ${min}, is above its max, ${max}.`);
  else if (value < min) file.report(path, `${quote(name)} is ${value}, below its min of ${min}.`);
  else if (value > max) file.report(path, `${quote(name)} is ${value}, above its max of ${max}.`);
  return { name, type: "number", value, ...range };
}
