import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { isLoopback } from "../base/address.js";
import { HttpError } from "./messages.js";

export interface Access {
  token?: string;
}

function parseUrl(text: string): URL | undefined {
  return URL.canParse(text) ? new URL(text) : undefined;
}

/** Refuses what a page of another site could make the user's browser send. */
export function checkOrigin(request: IncomingMessage, { token }: Access): void {
  const { host = "", origin } = request.headers;
  const name = parseUrl(`http://${host}`)?.hostname ?? "";
  // A site that points its own name at 127.0.0.1 is same-origin to the browser. Only the name, or a token, tells.
  if (token === undefined && !isLoopback(name)) {
    throw new HttpError(403, "Without a token, this server answers only to localhost.");
  }
  const isForeign =
    origin === undefined
      ? ["cross-site", "same-site"].includes(String(request.headers["sec-fetch-site"])) &&
        request.headers["sec-fetch-mode"] !== "navigate"
      : parseUrl(origin)?.host !== host.toLowerCase();
  if (isForeign) throw new HttpError(403, "Requests from other web origins are refused.");
}

export function checkToken(request: IncomingMessage, { token }: Access): void {
  if (token === undefined) return;
  const given = /^Bearer +([^ ].*)$/i.exec(request.headers.authorization ?? "")?.[1] ?? "";
  // Digests are of one length, whatever was sent.
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  if (!timingSafeEqual(digest(given), digest(token))) {
    throw new HttpError(401, 'The token is missing or wrong. Send it as "Authorization: Bearer TOKEN".');
  }
}
