import { counted } from "../../src/base/words.js";
import type { EventOf } from "../../src/trace/events.js";
import { moment } from "./words.js";

const KEPT_MAX = 10;

/** The first few distinct lines of one level that programs logged, each with its first time and its count. */
export class Complaints {
  private readonly kept = new Map<string, { first: EventOf<"log">; count: number }>();
  private others = 0;

  add(event: EventOf<"log">): void {
    const key = `${event.device}\0${event.text}`;
    const known = this.kept.get(key);
    if (known) known.count++;
    else if (this.kept.size < KEPT_MAX) this.kept.set(key, { first: event, count: 1 });
    else this.others++;
  }

  lines(): string[] {
    const lines = [...this.kept.values()].map(({ first: { device, t, text }, count }) => {
      return `${device}, first at ${moment(t)}: ${text} (logged ${count === 1 ? "once" : counted(count, "time")})`;
    });
    return this.others > 0 ? [...lines, `and ${counted(this.others, "other line")}`] : lines;
  }
}
