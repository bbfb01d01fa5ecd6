import type { Groups } from "../../src/protocol/groups/groups.js";
import { BUTTON_TYPE } from "../../src/protocol/upkeep/wire.js";
import type { Handler } from "./callbacks.js";
import { notify } from "./callbacks.js";

let names: string[];
let handler: Handler<string> | undefined;

export function startButtons(groups: Groups, buttons: string[]): void {
  names = buttons;
  groups.listen(BUTTON_TYPE, (message) => message.to.type === BUTTON_TYPE && press(message.body.toString()));
}

export function watchButtons(listener: Handler<string>): void {
  handler = listener;
}

/** False unless the program gets it, so that whoever pressed is not told otherwise. */
export function press(name: string): boolean {
  if (!handler || !names.includes(name)) return false;
  notify(handler, name);
  return true;
}
