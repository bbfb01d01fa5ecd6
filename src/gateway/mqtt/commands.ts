import { z } from "zod";
import { InputError, messageOf } from "../../base/errors.js";
import { parseRequest } from "../../base/request.js";
import { quote } from "../../base/words.js";
import { isWithin } from "../bridge/envelope.js";
import type { Desk } from "../desk/desk.js";
import { sendRequest } from "../desk/requests.js";
import type { Broker, Publication } from "./broker.js";
import { parsePayload } from "./payload.js";
import type { Presences } from "./presence.js";
import { fromLevel, toLevel, type Topics } from "./topics.js";

const ERROR_LENGTH_MAX = 500;

/** `id` comes back in the outcome. */
const taggedSend = sendRequest.extend({ id: z.string().max(64).optional() });

export interface CommandOptions {
  broker: Broker;
  topics: Topics;
  presences: Presences;
  desk: Desk;
  /** The types that the broker's clients may send to. */
  types: string[];
}

/** Carries out what is published to the fleet's `set` and `send` topics. */
export function takeCommands({ broker, topics, presences, desk, types }: CommandOptions): void {
  function take(filter: string, work: (levels: string[], payload: string) => Promise<unknown>, share?: string): void {
    const listener = ({ topic, levels, payload, isRetained }: Publication): void => {
      // A retained command would be carried out again at every connection.
      if (isRetained) return;
      const names = levels.map((level) => fromLevel(level) ?? level);
      work(names, payload).catch((error) => {
        broker.publish(`${topics.root}/error`, { topic, error: messageOf(error).slice(0, ERROR_LENGTH_MAX) });
      });
    };
    broker.route(`${topics.root}/${filter}`, listener, share);
  }

  async function send(value: unknown): Promise<void> {
    const { id, ...request } = parseRequest(taggedSend, value);
    if (!isWithin(request.type, types))
      throw new InputError(`${quote(request.type)} is not accepted from the broker. Add it to gateway.mqtt.messages`);
    const result = await desk.send(request, "broker");
    broker.publish(`${topics.root}/sent`, { id, type: request.type, body: request.body, ...result });
  }

  take("device/+/setting/+/set", async ([device, setting], value) => {
    if (presences.publishes(device)) await desk.set({ device, setting, value });
  });
  // A plain publication has nothing by which two gateways' copies could be told for one, so only one gets it.
  const share = `systole-${toLevel(topics.fleet)}`;
  take("send", (_, payload) => send(parsePayload(z.unknown(), payload)), share);
  take("send/+", ([type], body) => send({ type, body }), share);
  take("send/+/+", ([type, to], body) => send({ type, to, body }), share);
}
