import { OperationError } from "../../base/errors.js";
import { parseRequest } from "../../base/request.js";
import type { EventStream } from "../../http/event-stream.js";
import { HttpError, readJson, sendJson } from "../../http/messages.js";
import type { Route } from "../../http/server.js";
import type { Desk } from "../desk/desk.js";
import { assertionRequest, keyChangeRequest, pressRequest, sendRequest, setRequest } from "../desk/requests.js";
import { API_ROOT } from "./paths.js";
import { type Endpoint, updateEndpoints } from "./update-api.js";

function endpointsOf(desk: Desk): Map<string, Endpoint> {
  const assertion = (verb: "add" | "remove" | "cede"): [string, Endpoint] => [
    `POST ${verb}`,
    async (request) => ({ verdicts: await desk.assert(verb, parseRequest(assertionRequest, await readJson(request))) }),
  ];
  return new Map<string, Endpoint>([
    ["GET status", () => desk.status()],
    ["GET groups", async () => ({ subscriptions: await desk.groups() })],
    assertion("add"),
    assertion("remove"),
    assertion("cede"),
    ["POST send", async (request) => desk.send(parseRequest(sendRequest, await readJson(request)))],
    ["POST set", async (request) => desk.set(parseRequest(setRequest, await readJson(request)))],
    ["POST press", async (request) => desk.press(parseRequest(pressRequest, await readJson(request)))],
    [
      "PUT key-change",
      async (request) => desk.keyChanges.advance(parseRequest(keyChangeRequest, await readJson(request))),
    ],
    [
      "POST key-change/check",
      async (request) => desk.keyChanges.check(parseRequest(keyChangeRequest, await readJson(request))),
    ],
    ["DELETE key-change", () => desk.keyChanges.stop()],
    ...updateEndpoints(desk.updates),
  ]);
}

/** The gateway's routes. They are frozen: add to them, never change one. */
export function apiRoute(desk: Desk, events: EventStream): Route {
  const endpoints = endpointsOf(desk);
  return async (request, response, url) => {
    if (!url.pathname.startsWith(API_ROOT)) return false;
    const asked = `${request.method} ${url.pathname.slice(API_ROOT.length)}`;
    if (asked === "GET events") {
      events.add(response);
      return true;
    }
    const endpoint = endpoints.get(asked);
    if (!endpoint) return false;
    try {
      sendJson(response, 200, (await endpoint(request, url)) ?? {});
    } catch (error) {
      throw error instanceof OperationError ? new HttpError(409, error.message) : error;
    }
    return true;
  };
}
