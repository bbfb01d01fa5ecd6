import { quote } from "../../base/words.js";
import { CHIPS } from "../hardware/chips.js";
import type { Board } from "../model.js";
import type { PinEntry } from "../schema/device.js";
import { findName } from "../../base/spelling.js";
import type { YamlFile, YamlPath } from "../../yaml/file.js";
import type { Located } from "./names.js";

export type PinUse = "input" | "output" | "analog";

/** Hands out one device's pins, and reports each that the board lacks, that cannot do the job, or that is taken. */
export class PinLedger {
  private readonly users = new Map<number, { user: string; path?: YamlPath }>();

  constructor(
    private readonly file: YamlFile,
    private readonly board: Board,
    private readonly device: string,
    /** The places that have been reported, for any device: those of one kind share their pins' lines. */
    private readonly reported: Set<string>,
  ) {
    const { logPin } = CHIPS[board.chip];
    if (logPin !== undefined) this.reserve(logPin, "the runtime's log");
  }

  /** For a pin that the board itself dictates. */
  reserve(pin: number, user: string): void {
    this.users.set(pin, { user });
  }

  isFree(pin: number): boolean {
    return !this.users.has(pin);
  }

  claim({ value, path }: Located<PinEntry>, use: PinUse, user: string): number {
    const pin = this.numberOf(value);
    const fault = this.faultOf(pin, typeof value === "string" ? quote(value) : `pin ${value}`, use, user);
    if (fault) this.report(path, fault);
    else this.users.set(pin, { user, path });
    const { strapping, title } = CHIPS[this.board.chip];
    if (strapping.includes(pin))
      this.file.warn(
        path,
        `pin ${pin} is a strapping pin of the ${title}, so ${user} can change how the board boots, or stop it. ` +
          "Use another pin, unless the circuit leaves this one alone at reset.",
      );
    return pin;
  }

  private report(path: YamlPath, fault: string): void {
    const place = JSON.stringify(path);
    if (!this.reported.has(place)) this.file.report(path, `on ${quote(this.device)}, ${fault}`);
    this.reported.add(place);
  }

  private numberOf(pin: PinEntry): number {
    if (typeof pin === "number") return pin;
    const label = findName(pin, Object.keys(this.board.pins));
    // Not `D4`: on many boards that label is not GPIO 4.
    return label ? this.board.pins[label] : Number(/^(?:gpio|io|p)[ _]?(\d+)$/i.exec(pin.trim())?.[1]);
  }

  private faultOf(pin: number, written: string, use: PinUse, user: string): string | undefined {
    const { id, pins, chip, i2c } = this.board;
    const { analog, inputOnly } = CHIPS[chip];
    const wired = [...Object.values(pins), ...Object.values(i2c ?? {})];
    const suits = (one: number): boolean =>
      use === "analog" ? analog.includes(one) : use === "input" || !inputOnly.includes(one);
    const free = [...new Set(wired)].filter((one) => suits(one) && !this.users.has(one)).sort((a, b) => a - b);
    const wayOut = free.length > 0 ? `Use one of: ${free.join(", ")}.` : "No other pin is free for this.";
    const taken = this.users.get(pin);
    if (taken) {
      const where = taken.path ? ` on line ${this.file.placeOf(taken.path).line}` : "";
      return `pin ${pin} is used twice: by ${user}, and by ${taken.user}${where}. ${wayOut}`;
    }
    if (!wired.includes(pin)) return `${written} is not a free pin of ${id}. ${wayOut}`;
    if (suits(pin)) return undefined;
    return `pin ${pin} of ${id} ${use === "analog" ? "cannot read a voltage" : "is only an input"}. ${wayOut}`;
  }
}
