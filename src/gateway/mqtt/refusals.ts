import { counted, printable } from "../../base/words.js";

const ECHO_MS = 5000;
const TOPICS_MAX = 4096;

/**
 * Finds the topics that the broker's access rules keep from this gateway. Most brokers refuse in silence, so each
 * retained publication is expected back by the gateway's own subscription.
 */
export class Refusals {
  private readonly awaited = new Map<string, { payload: string; dueAtMs: number; isRepeat: boolean }>();
  private readonly refused = new Set<string>();

  /** For a new connection. */
  clear(): void {
    this.awaited.clear();
    this.refused.clear();
  }

  expect(topic: string, payload: string): void {
    const known = this.awaited.get(topic);
    if (known) known.payload = payload;
    else if (this.awaited.size < TOPICS_MAX && !this.refused.has(topic))
      this.awaited.set(topic, { payload, dueAtMs: performance.now() + ECHO_MS, isRepeat: false });
  }

  note(topic: string, isRefused: boolean): void {
    this.awaited.delete(topic);
    if (!isRefused) this.refused.delete(topic);
    else if (this.refused.size < TOPICS_MAX) this.refused.add(topic);
  }

  /** A busy broker may drop one copy, so a topic counts as refused only when a second goes missing too. */
  review(repeat: (topic: string, payload: string) => void): void {
    const nowMs = performance.now();
    for (const [topic, echo] of this.awaited) {
      if (nowMs < echo.dueAtMs) continue;
      if (echo.isRepeat) this.note(topic, true);
      else repeat(topic, echo.payload);
      Object.assign(echo, { dueAtMs: nowMs + ECHO_MS, isRepeat: true });
    }
  }

  warning(url: string): string | undefined {
    const [first] = this.refused;
    if (first === undefined) return undefined;
    const more = this.refused.size > 1 ? ` and ${counted(this.refused.size - 1, "more topic")}` : "";
    return (
      `The broker ${url} refuses this gateway ${printable(first)}${more}. ` +
      "Check its access rules (ACL): the gateway must be allowed to read and write there."
    );
  }
}
