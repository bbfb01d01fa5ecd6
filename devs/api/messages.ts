import type { Interest, MessageOf, SendOptions } from "../../src/api/types.js";
import type { Groups } from "../../src/protocol/groups/groups.js";
import type { Message as ProtocolMessage, Outcome } from "../../src/protocol/groups/message.js";
import { ANY, ANY_INSTANCE } from "../../src/protocol/groups/message.js";
import { enter } from "../board/run-loop.js";
import type { Handler } from "./callbacks.js";
import { notify, runningHandlers } from "./callbacks.js";

export type { Interest, SendOptions };
export type Message = MessageOf<Buffer>;

/** While this many handlers wait, messages are declined, and their senders try again. */
const BUSY_HANDLERS = 4;

function offer(handler: Handler<Message>, message: ProtocolMessage): boolean {
  if (runningHandlers() >= BUSY_HANDLERS) return false;
  const body = message.body as Buffer;
  notify(handler, { from: message.from.device, type: message.to.type, body, text: body.toString() });
  return true;
}

export function listen(groups: Groups, type: string, handler: Handler<Message>, instance?: number): Interest {
  enter();
  const interest = groups.listen(type, (message) => offer(handler, message), { instance });
  return {
    drop: () => {
      enter();
      groups.unlisten(interest);
    },
  };
}

function later(done: Handler<Outcome>): (outcome: Outcome) => void {
  return (outcome) => notify(done, outcome);
}

export function send(groups: Groups, type: string, body: string | Buffer, options: SendOptions): void {
  enter();
  const instance = options.instance === undefined ? (options.to ? 1 : ANY_INSTANCE) : options.instance;
  groups.send({ instance, type, device: options.to || ANY }, body, {
    reliability: options.reliability,
    timeoutMs: options.timeoutMs,
    done: options.done && later(options.done),
  });
}
