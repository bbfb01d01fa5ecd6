import { settingOf } from "../board/upkeep.js";
import type { SettingProvision } from "../provision.js";

let settings: SettingProvision[] | undefined;

export function keepChoices(all: SettingProvision[]): void {
  settings = all.filter((setting) => !!setting.choices);
}

/** On the wire and in flash, a choice is its place in the list. */
export function choiceOf(name: string): string | undefined {
  for (const setting of settings || [])
    if (setting.name === name) return (setting.choices as string[])[Math.round(settingOf(name) as number)];
  return undefined;
}
