import type { IncomingMessage } from "node:http";
import { z } from "zod";
import { parseRequest } from "../../base/request.js";
import { readJson } from "../../http/messages.js";
import type { Updates } from "../updates/updates.js";

export type Endpoint = (request: IncomingMessage, url: URL) => unknown;

/** An image has 224 KB at most, and its user's lines less than that. */
const BUILD_BYTES_MAX = 1024 * 1024;
const UPDATE_BYTES_MAX = 128 * 1024;

const deviceRequest = z.strictObject({ device: z.string() });
const logRequest = z.strictObject({ device: z.string(), after: z.coerce.number().int().min(0).default(0) });

/** The routes for boards' programs. */
export function updateEndpoints(updates: Updates): [string, Endpoint][] {
  const readLog: Endpoint = (_, url) => {
    const { device, after } = parseRequest(logRequest, Object.fromEntries(url.searchParams));
    return updates.readLog(device, after);
  };
  return [
    ["GET boards", () => ({ boards: updates.reports() })],
    ["GET log", readLog],
    ["POST restart", async (request) => updates.restart(parseRequest(deviceRequest, await readJson(request)).device)],
    ["GET builds", () => updates.offer()],
    ["PUT builds", async (request) => updates.keepBuild(await readJson(request, BUILD_BYTES_MAX))],
    ["GET update", () => ({ update: updates.current() })],
    ["POST update", async (request) => ({ update: await updates.start(await readJson(request, UPDATE_BYTES_MAX)) })],
    ["DELETE update", () => ({ update: updates.stop() })],
  ];
}
