import type { IncomingMessage, ServerResponse } from "node:http";

/** Far more than the largest action: a message's body is 256 bytes. */
const REQUEST_BYTES_MAX = 16 * 1024;

/** Ends a request with this status and `{ "error": message }`. */
export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function sendJson(response: ServerResponse, status: number, value: unknown): void {
  response.writeHead(status, { "Content-Type": "application/json; charset=utf-8" });
  response.end(`${JSON.stringify(value)}\n`);
}

export async function readJson(request: IncomingMessage, bytesMax = REQUEST_BYTES_MAX): Promise<unknown> {
  // A form on another site cannot send this type without asking first.
  if (!/^application\/json\s*(;|$)/i.test(request.headers["content-type"] ?? "")) {
    throw new HttpError(415, 'Send JSON, with "Content-Type: application/json".');
  }
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    bytes += chunk.length;
    if (bytes > bytesMax) throw new HttpError(413, `A request holds at most ${bytesMax} bytes.`);
    chunks.push(chunk);
  }
  try {
    return JSON.parse(Buffer.concat(chunks).toString("utf8"));
  } catch {
    throw new HttpError(400, "The request's body is not JSON.");
  }
}
