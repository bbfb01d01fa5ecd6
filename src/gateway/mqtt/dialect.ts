/** The return codes of MQTT 3.1.1 and 5 for a version that the broker does not speak. */
const VERSION_REFUSALS = [1, 132];

/** Chooses MQTT 5 wherever the broker has it, and else 3.1.1. */
export class Dialect {
  version: 4 | 5 = 5;
  /** How often in a row a broker that takes 3.1.1 has hung up on 5. It may only have been starting. */
  private hangUps = 0;

  /** An attempt or a connection has ended. True if only the version was wrong, so that it is no news. */
  noteEnd(code: unknown, hadAnswer: boolean): boolean {
    const wasFive = this.version === 5;
    const isRefusal = VERSION_REFUSALS.includes(code as number);
    const isHangUp = !hadAnswer && (code === undefined || code === "ECONNRESET");
    this.version = wasFive && (isRefusal || isHangUp) ? 4 : 5;
    if (this.version === 4) this.hangUps += isRefusal ? 2 : 1;
    else if (wasFive || !hadAnswer || this.hangUps > 1) this.hangUps = 0;
    return this.version === 4;
  }

  /** The broker has let this client in. False if 5 deserves one more try. */
  isSettled(): boolean {
    return this.version === 5 || this.hangUps > 1;
  }
}
