import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { isLoopback } from "../base/address.js";
import { InputError, messageOf, OperationError } from "../base/errors.js";
import { type Access, checkOrigin, checkToken } from "./access.js";
import { Connections } from "./connections.js";
import { HttpError, sendJson } from "./messages.js";

const CONNECTIONS_MAX = 128;
const REQUEST_TIMEOUT_MS = 30_000;

const HEADERS = {
  "Content-Security-Policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "X-Content-Type-Options": "nosniff",
  "Referrer-Policy": "no-referrer",
  "Cache-Control": "no-store",
};

/** Answers a request that has passed the guards, or returns false for a path that is not its own. May throw HttpError. */
export type Route = (request: IncomingMessage, response: ServerResponse, url: URL) => boolean | Promise<boolean>;

/** A file that anyone may fetch without the token, or `undefined` for a path that is none. */
export type PublicFiles = (path: string) => Promise<{ type: string; bytes: Buffer } | undefined>;

export interface ListenOptions extends Access {
  /** Loopback by default. Anything else needs a token. */
  host?: string;
  /** Any free port by default. */
  port?: number;
  /** If `port` is taken, use any free one instead of failing. */
  orAnyPort?: boolean;
  /** How long a client may leave an answer unread. 30 s by default. */
  unreadMsMax?: number;
}

export interface HttpServer {
  /** The page's address, without the token. */
  url: string;
  port: number;
  close(): Promise<void>;
}

/** Serves `files`, and `route` behind the origin and token guards. */
export async function listen(files: PublicFiles, route: Route, options: ListenOptions): Promise<HttpServer> {
  const { host = "127.0.0.1", token } = options;
  if (token === "") throw new InputError("The token is empty. Give one, or leave the setting out.");
  if (token === undefined && !isLoopback(host)) {
    throw new InputError(`Anyone who can reach ${host} could control the fleet. Set a token, or listen on 127.0.0.1.`);
  }
  const connections = new Connections(options.unreadMsMax);
  // Node would answer a missing Host or an unknown Expect by itself, past the limits.
  const server = createServer({ requestTimeout: REQUEST_TIMEOUT_MS, requireHostHeader: false }, (request, response) => {
    if (connections.admit(response))
      answer(request, response, files, route, options).catch((error) => fail(response, error));
  });
  server.on("checkExpectation", (_, response) => {
    if (connections.admit(response)) fail(response, new HttpError(417, 'Leave out the "Expect" header.'));
  });
  server.maxConnections = CONNECTIONS_MAX;
  const port = await bind(server, host, options.port ?? 0, options.orAnyPort ?? false);
  const shown = ["0.0.0.0", "::"].includes(host) ? "localhost" : host.includes(":") ? `[${host}]` : host;
  return {
    url: `http://${shown}:${port}/`,
    port,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

async function bind(server: Server, host: string, port: number, orAnyPort: boolean): Promise<number> {
  try {
    await once(server.listen(port, host), "listening");
    return (server.address() as AddressInfo).port;
  } catch (error) {
    const isTaken = (error as NodeJS.ErrnoException).code === "EADDRINUSE";
    if (isTaken && orAnyPort) return bind(server, host, 0, false);
    const cause = isTaken ? "another program has that port" : messageOf(error);
    throw new OperationError(`Cannot serve HTTP on ${host}:${port}: ${cause}. Choose another address.`);
  }
}

async function answer(
  request: IncomingMessage,
  response: ServerResponse,
  files: PublicFiles,
  route: Route,
  access: Access,
): Promise<void> {
  for (const [name, value] of Object.entries(HEADERS)) response.setHeader(name, value);
  checkOrigin(request, access);
  if (!request.url?.startsWith("/")) throw new HttpError(400, "The request's path must start with a slash.");
  const url = new URL(`http://localhost${request.url}`);
  const file = ["GET", "HEAD"].includes(request.method ?? "") ? await files(url.pathname) : undefined;
  if (file) {
    response.writeHead(200, { "Content-Type": `${file.type}; charset=utf-8` }).end(file.bytes);
    return;
  }
  checkToken(request, access);
  if (!(await route(request, response, url))) {
    throw new HttpError(404, `There is no ${request.method} ${url.pathname}.`);
  }
}

function fail(response: ServerResponse, error: unknown): void {
  if (response.headersSent) return void response.destroy();
  const status = error instanceof HttpError ? error.status : error instanceof InputError ? 400 : 500;
  if (status === 401) response.setHeader("WWW-Authenticate", "Bearer");
  // Whatever is left of the body is not worth reading.
  response.setHeader("Connection", "close");
  sendJson(response, status, { error: messageOf(error) });
}
