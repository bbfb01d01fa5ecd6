import { z } from "zod";
import { InputError, messageOf } from "../../base/errors.js";
import { parseRequest } from "../../base/request.js";
import { counted, quote } from "../../base/words.js";
import { isWithin } from "../bridge/envelope.js";
import type { Desk } from "../desk/desk.js";
import { sendRequest } from "../desk/requests.js";
import type { Broker, Publication } from "./broker.js";
import type { KeptCommands } from "./kept-commands.js";
import { parsePayload } from "./payload.js";
import type { Presences } from "./presence.js";
import { PAYLOAD_BYTES_MAX } from "./routes.js";
import { fromLevel, toLevel, type Topics } from "./topics.js";
import { Witness } from "./witness.js";

const ERROR_LENGTH_MAX = 500;
/** No command that is longer can be carried out, so it is refused at once and need not be watched. */
const WATCHED_LENGTH_MAX = 4096;
const UNANSWERED = "No gateway answered: the one whose turn it was may have died. It may not have been carried out";

/** `id` comes back in the outcome. */
const tag = z.object({ id: z.string().max(64).optional() });
const taggedSend = sendRequest.extend(tag.shape);

export interface CommandOptions {
  broker: Broker;
  topics: Topics;
  presences: Presences;
  desk: Desk;
  kept: KeptCommands;
  /** The types that the broker's clients may send to. */
  types: string[];
  /** How long a reliable message takes to time out, unless it says. */
  timeoutMs(): number;
}

interface Command {
  filter: string;
  /** With no share, a command is for the gateway that publishes the device of its first level. */
  shareName?: string;
  run(names: string[], payload: string): Promise<unknown>;
  watch?(topic: string, names: string[], payload: string): void;
}

/** Carries out what is published to the fleet's command topics. Each is carried out once, or answered on `error`. */
export class Commands {
  private readonly witness: Witness;
  private unanswered = 0;

  constructor(private readonly options: CommandOptions) {
    const { broker, topics, presences, desk } = options;
    this.witness = new Witness(broker, topics, presences);
    this.take({
      filter: "device/+/setting/+/set",
      run: ([device, setting], value) => desk.set({ device, setting, value }),
      watch: (topic, [device, setting], value) =>
        this.witness.watch({
          topic,
          takesMs: options.timeoutMs(),
          report: () => desk.hasSetting({ device, setting, value }) || this.refuse(topic, UNANSWERED),
        }),
    });
    this.take({ filter: "device/+/button/+/press", run: ([device, button]) => desk.press({ device, button }) });
    this.takeSends("send", (_, payload) => parsePayload(z.unknown(), payload));
    this.takeSends("send/+", ([type], body) => ({ type, body }));
    this.takeSends("send/+/+", ([type, to], body) => ({ type, to, body }));
  }

  /** Call it about once a second. */
  review(): void {
    const { broker, topics } = this.options;
    this.witness.review();
    const error = `Commands came too fast, and ${counted(this.unanswered, "answer")} could not be published`;
    if (this.unanswered > 0 && broker.publish(`${topics.root}/error`, { topic: topics.root, error }))
      this.unanswered = 0;
  }

  private takeSends(filter: string, read: (names: string[], payload: string) => unknown): void {
    const { desk, types, topics } = this.options;
    this.take({
      filter,
      // A plain publication has nothing by which two gateways' copies could be told for one, so only one gets it.
      shareName: `systole-${toLevel(topics.fleet)}`,
      run: async (names, payload) => {
        const { id, ...request } = parseRequest(taggedSend, read(names, payload));
        if (!isWithin(request.type, types))
          throw new InputError(
            `${quote(request.type)} is not accepted from the broker. Add it to gateway.mqtt.messages`,
          );
        this.answer("sent", { id, type: request.type, body: request.body, ...(await desk.send(request, "broker")) });
      },
      watch: (topic, names, payload) => {
        const request = taggedSend.safeParse(read(names, payload)).data;
        if (!request) return;
        const { id, type, body, timeoutMs: takesMs = this.options.timeoutMs() } = request;
        const report = (): void =>
          this.answer("sent", { id, type, body, outcome: "timeout", by: [], error: UNANSWERED });
        this.witness.watch({ topic, message: { id, type, body }, takesMs, report });
      },
    });
  }

  private take(command: Command): void {
    const { filter, shareName } = command;
    const listener = (publication: Publication): void =>
      void this.hear(command, publication).catch((error) =>
        this.refuse(publication.topic, messageOf(error), parsePayload(tag, publication.payload)?.id),
      );
    this.options.broker.route(`${this.options.topics.root}/${filter}`, listener, { isCommand: true, shareName });
  }

  private async hear(command: Command, publication: Publication): Promise<unknown> {
    const { broker, presences, kept } = this.options;
    const { topic, levels, payload, isRetained, isToKeep, isTooLarge } = publication;
    const names = levels.map((level) => fromLevel(level) ?? level);
    const isShared = publication.isShared && command.shareName !== undefined;
    // Every gateway must remember a retained command, so its plain copy is the one that counts.
    if (isToKeep && isShared && broker.routes.hasPlainCopies) return;
    const isRepeat = (isRetained || isToKeep) && !isTooLarge && !kept.remember(topic, payload);
    if (isRetained || (isToKeep && !isTooLarge && payload === "")) return;
    const isOwn = command.shareName
      ? isShared || ((isToKeep || !broker.routes.canShare) && presences.leads())
      : presences.publishes(names[0]);
    if (!isShared && !isRepeat && (command.shareName || !isOwn) && !isTooLarge && payload.length <= WATCHED_LENGTH_MAX)
      command.watch?.(topic, names, payload);
    if (!isOwn) return;
    if (isTooLarge) throw new InputError(`A command has at most ${counted(PAYLOAD_BYTES_MAX, "byte")}`);
    if (isRepeat)
      throw new InputError(
        'This retained command has come before, and is not carried out again. Publish without "retain"',
      );
    return command.run(names, payload);
  }

  private refuse(topic: string, cause: string, id?: string): void {
    this.answer("error", { topic, error: cause.slice(0, ERROR_LENGTH_MAX), id });
  }

  private answer(level: "sent" | "error", value: object): void {
    const { broker, topics } = this.options;
    if (!broker.publish(`${topics.root}/${level}`, value) && broker.isReady) this.unanswered++;
  }
}
