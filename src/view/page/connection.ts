import { FeedClient } from "../client.js";
import type { Action } from "../feed.js";
import type { Answer, FromPanel, Message, ToPanel } from "../wire.js";
import { byId, storageOf } from "./dom.js";

declare const acquireVsCodeApi: (() => { postMessage(message: FromPanel): void }) | undefined;

const TOKEN_KEY = "systole-token";

export const editor = typeof acquireVsCodeApi === "function" ? acquireVsCodeApi() : undefined;

/** Rejects with the reason if the action is refused. */
export type Act = (action: Action) => Promise<Answer>;

export function connect(onMessage: (message: Message) => void): Act {
  return editor ? connectToEditor(onMessage) : connectToServer(onMessage);
}

/** In the editor the extension holds the connection and the token, and the page has no network. */
function connectToEditor(onMessage: (message: Message) => void): Act {
  const pending = new Map<number, (answer?: Answer, error?: string) => void>();
  let lastId = 0;
  addEventListener("message", ({ data }: MessageEvent<ToPanel>) => {
    if (data.kind !== "acted") return onMessage(data);
    pending.get(data.id)?.(data.answer, data.error);
    pending.delete(data.id);
  });
  editor?.postMessage({ kind: "ready" });
  return (action) =>
    new Promise((resolve, reject) => {
      pending.set(++lastId, (answer = {}, error) => (error === undefined ? resolve(answer) : reject(new Error(error))));
      editor?.postMessage({ kind: "act", id: lastId, action });
    });
}

function connectToServer(onMessage: (message: Message) => void): Act {
  const storage = storageOf("sessionStorage");
  let client = new FeedClient(location.href, storage?.getItem(TOKEN_KEY) ?? undefined, onMessage);
  byId("token-form").addEventListener("submit", (event) => {
    event.preventDefault();
    const input = byId<HTMLInputElement>("token");
    const token = input.value.trim();
    input.value = "";
    storage?.setItem(TOKEN_KEY, token);
    client.close();
    client = new FeedClient(location.href, token, onMessage);
  });
  return (action) => client.act(action);
}
