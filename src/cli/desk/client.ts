import { once } from "node:events";
import { existsSync } from "node:fs";
import { type IncomingMessage, request as httpRequest } from "node:http";
import { request as httpsRequest } from "node:https";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import type { Command } from "commander";
import { findFleetFile, loadFleet } from "../../fleet/fleet.js";
import type { Fleet } from "../../fleet/model.js";
import { loadSecrets, secretsPath } from "../../fleet/secrets.js";
import { API_ROOT } from "../../gateway/http/paths.js";
import { InputError, messageOf, OperationError } from "../../base/errors.js";
import type { TraceLine } from "../../trace/events.js";
import { printable, quote } from "../../base/words.js";

/** A gateway answers a question, and beats on its event stream, well within this. */
const SILENCE_MS = 30_000;

export interface DeskOptions {
  gateway?: string;
  fleet?: string;
  json?: boolean;
}

/** The gateway cannot be reached, or went away. */
export class NoGateway extends OperationError {}

/** A command that acts on a running fleet through a gateway's HTTP API. */
export function deskCommand(program: Command, name: string, description: string): Command {
  return program
    .command(name)
    .description(description)
    .option("--gateway <url>", "the gateway's HTTP address (default: SYSTOLE_GATEWAY, or the fleet file's)")
    .option("--fleet <path>", "the fleet file, or its folder (default: this folder)")
    .option("--json", "print JSON");
}

export class GatewayClient {
  private readonly base: URL;
  private readonly token: string | undefined;

  constructor(options: DeskOptions) {
    const given = options.gateway ?? (process.env.SYSTOLE_GATEWAY || undefined);
    const isFleetMeant = given === undefined || options.fleet !== undefined || findFleetFile(".") !== undefined;
    const fleet = isFleetMeant ? loadFleet(options.fleet) : undefined;
    this.base = parseUrl(given ?? addressIn(fleet as Fleet));
    const hasSecrets = fleet !== undefined && existsSync(secretsPath(fleet));
    this.token = process.env.SYSTOLE_TOKEN || (hasSecrets ? loadSecrets(fleet).httpToken : undefined);
  }

  /** A POST waits for the fleet, whose intervals can be long, so only the other methods have a time limit. */
  async ask<T>(method: "GET" | "POST" | "PUT" | "DELETE", path: string, body?: object): Promise<T> {
    const answer = await this.read(await this.open(method, path, body));
    if (answer === undefined) throw this.notAGateway();
    return answer as T;
  }

  /** It ends only by throwing. */
  async *events(): AsyncGenerator<TraceLine> {
    const response = await this.open("GET", "events");
    try {
      for await (const line of createInterface({ input: response }))
        if (line.startsWith("data: ")) yield JSON.parse(line.slice("data: ".length));
    } catch (error) {
      throw this.gone(error);
    }
    throw this.gone("it closed the connection");
  }

  private async open(method: string, path: string, body?: object): Promise<IncomingMessage> {
    const url = new URL(this.base.pathname.replace(/\/$/, "") + API_ROOT + path, this.base);
    const headers = {
      ...(body && { "Content-Type": "application/json" }),
      ...(this.token !== undefined && { Authorization: `Bearer ${this.token}` }),
    };
    const request = (url.protocol === "https:" ? httpsRequest : httpRequest)(url, { method, headers, agent: false });
    if (method !== "POST") request.setTimeout(SILENCE_MS, () => request.destroy(new Error("it stopped answering")));
    // After the response has begun, its own stream reports the failure.
    request.on("error", () => undefined).end(body && JSON.stringify(body));
    const [response] = await once(request, "response").catch((error) => Promise.reject(this.gone(error)));
    if (response.statusCode !== 200) throw this.refusal(response.statusCode, await this.read(response));
    return response;
  }

  private async read(response: IncomingMessage): Promise<unknown> {
    const body = await text(response).catch((error) => Promise.reject(this.gone(error)));
    try {
      return JSON.parse(body);
    } catch {
      return undefined;
    }
  }

  private refusal(status: number, answer: unknown): Error {
    const error = (answer as { error?: unknown } | undefined)?.error;
    if (typeof error !== "string") return this.notAGateway();
    if (status === 401)
      return new OperationError(`${this.base.origin} needs its token: httpToken in secrets.yaml, or SYSTOLE_TOKEN`);
    return new (status === 400 || status === 413 ? InputError : OperationError)(printable(error));
  }

  private notAGateway(): Error {
    return new OperationError(`What answers at ${this.base.origin} is not a Systole gateway. Check --gateway`);
  }

  private gone(error: unknown): NoGateway {
    const isRefused = (error as NodeJS.ErrnoException).code === "ECONNREFUSED";
    const cause = isRefused ? "nothing listens there" : messageOf(error);
    return new NoGateway(`No gateway at ${this.base.origin}: ${cause}. Run "systole gateway", or give --gateway URL`);
  }
}

function addressIn(fleet: Fleet): string {
  const listen = fleet.gateway.http?.listen;
  if (!listen)
    throw new InputError(
      `${printable(fleet.file)}: this command needs the gateway's API. Add "http: true" under "gateway"`,
    );
  return `${listen.host === "0.0.0.0" ? "127.0.0.1" : listen.host}:${listen.port}`;
}

function parseUrl(written: string): URL {
  const text = written.includes("://") ? written : `http://${written}`;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && ["http:", "https:"].includes(url.protocol)) return url;
  throw new InputError(`--gateway: ${quote(written)} is not an HTTP address. Write one such as pi.lan:7480`);
}
