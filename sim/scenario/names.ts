import { findName, notAmong } from "../../src/base/spelling.js";
import { hostPrimitives } from "../../src/host/cryptography.js";
import { messageOf } from "../../src/base/errors.js";
import { quote } from "../../src/base/words.js";
import { Channel } from "../../src/protocol/groups/message.js";
import { checkType as checkProtocolType } from "../../src/protocol/groups/tuple.js";
import type { Platform } from "../../src/protocol/base/platform.js";

/** Notes what is wrong with the value at hand. The message gives the cause and the way out. */
export type Refuse = (message: string) => void;

/** The same for one key of an event, or for the event as a whole. */
export type RefuseKey = (key: string | undefined, message: string) => void;

/** The declared spelling of a name that a scenario refers to. `what` says what it should name. */
export function lookUp(wanted: string, names: string[], what: string, refuse: Refuse): string {
  const found = findName(wanted, names);
  if (found === undefined) refuse(notAmong(wanted, names, what));
  return found ?? wanted;
}

/** Gives the type back. The rules are the protocol's own. */
export function checkType(type: string, refuse: Refuse): string {
  try {
    checkProtocolType(hostPrimitives as Platform, type, Channel.Application);
  } catch (error) {
    refuse(`${messageOf(error).replace(type, () => quote(type).slice(1, -1))}.`);
  }
  return type;
}
