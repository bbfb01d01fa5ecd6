import type { Action } from "./feed.js";
import { ACTIONS_PATH, type Answer, EVENTS_PATH, HEARTBEAT_MS, type Message, WIRE_VERSION } from "./wire.js";

/** A pulled cable closes nothing, so only silence tells. This leaves room for a busy Raspberry Pi. */
const SILENCE_MS = 8 * HEARTBEAT_MS;
const RETRY_MS_MIN = 250;
const RETRY_MS_MAX = 3000;

class TokenError extends Error {}

/** Follows a server's feed from a page or from the extension, and reconnects until it is closed. */
export class FeedClient {
  private isClosed = false;
  private attempt = new AbortController();
  private retryMs = RETRY_MS_MIN;

  constructor(
    private readonly baseUrl: string,
    private readonly token: string | undefined,
    private readonly onMessage: (message: Message) => void,
  ) {
    void this.follow();
  }

  /** Rejects with the reason if the action is refused. */
  async act(action: Action): Promise<Answer> {
    const response = await this.request(ACTIONS_PATH, AbortSignal.timeout(SILENCE_MS), JSON.stringify(action));
    return (await response.json()) as Answer;
  }

  close(): void {
    this.isClosed = true;
    this.attempt.abort();
  }

  private async follow(): Promise<void> {
    while (!this.isClosed) {
      try {
        await this.readFeed();
      } catch (error) {
        if (this.isClosed) return;
        const needsToken = error instanceof TokenError;
        this.onMessage({ kind: "lost", reason: (error as Error).message, next: needsToken ? "ask-token" : "retry" });
        if (needsToken) return;
        await new Promise((resolve) => setTimeout(resolve, this.retryMs));
        this.retryMs = Math.min(2 * this.retryMs, RETRY_MS_MAX);
      }
    }
  }

  /** Returns only when a replay has been read to its end. */
  private async readFeed(): Promise<void> {
    const attempt = (this.attempt = new AbortController());
    let watchdog = setTimeout(() => attempt.abort(), SILENCE_MS);
    const onData = (): void => {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => attempt.abort(), SILENCE_MS);
    };
    try {
      const response = await this.request(EVENTS_PATH, attempt.signal);
      for await (const message of messagesOf(response, attempt.signal, onData)) {
        if (this.isClosed) return;
        if ("version" in message && message.version !== WIRE_VERSION) {
          throw new Error("It runs another version of Systole. Reload the page, or update the extension.");
        }
        this.retryMs = RETRY_MS_MIN;
        this.onMessage(message);
        if (message.kind === "loaded") return this.close();
      }
      throw new Error(attempt.signal.aborted ? "It stopped answering." : "The connection closed.");
    } finally {
      clearTimeout(watchdog);
      attempt.abort();
    }
  }

  private async request(path: string, signal: AbortSignal, body?: string): Promise<Response> {
    const headers: Record<string, string> = body === undefined ? {} : { "Content-Type": "application/json" };
    if (this.token !== undefined) {
      if (!/^[ -~]+$/.test(this.token)) throw new TokenError("A token holds only ASCII letters, digits and signs.");
      headers.Authorization = `Bearer ${this.token}`;
    }
    // No redirect is followed, so that the token goes to this address only.
    const init = { method: body === undefined ? "GET" : "POST", headers, body, signal, redirect: "error" as const };
    const response = await fetch(new URL(path, this.baseUrl), init).catch(() => {
      throw new Error("It does not answer.");
    });
    if (response.ok) return response;
    const refusal = (await response.json().catch(() => null)) as { error?: string } | null;
    if (response.status === 401) throw new TokenError(this.token ? "That token is wrong." : "It asks for its token.");
    throw new Error(refusal?.error ?? `It answered with status ${response.status}.`);
  }
}

/** EventSource cannot send a token, and Node lacks it. This ends when the stream does, in whatever way. */
async function* messagesOf(response: Response, signal: AbortSignal, onData: () => void): AsyncGenerator<Message> {
  if (!response.body || !response.headers.get("Content-Type")?.startsWith("text/event-stream")) {
    throw new Error("That address is no Systole gateway.");
  }
  // Node's fetch can forget the signal at a collection, so the pipe has it too.
  const reader = response.body.pipeThrough(new TextDecoderStream(), { signal }).getReader();
  let rest = "";
  for (;;) {
    const chunk = await reader.read().catch(() => undefined);
    if (!chunk || chunk.done) return;
    onData();
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data: ")) yield JSON.parse(line.slice("data: ".length));
  }
}
