import type { DeviceEvent } from "../../src/trace/events.js";
import type { SimulatedBoard } from "./board.js";

/** Follows the trace to say whom `possessor`, `holder` and `all` stand for. */
export class Roles {
  /** Who has emitted a pulse and in which subscription, with the latest last. */
  private emitters: { device: string; subscription?: string }[] = [];
  private holdings: { device: string; floor: string; untilMs: number }[] = [];

  constructor(
    private readonly boards: SimulatedBoard[],
    private readonly machines = boards,
  ) {}

  observe(event: DeviceEvent): void {
    const { device } = event;
    if (event.event === "pulse" && event.possessor === device) {
      const { subscription } = event;
      this.emitters = this.emitters.filter((one) => one.device !== device || one.subscription !== subscription);
      this.emitters.push({ device, subscription });
    } else if (event.event === "floor") {
      this.holdings = this.holdings.filter((one) => one.device !== device || one.floor !== event.name);
      if (event.held) this.holdings.push({ device, floor: event.name, untilMs: event.until });
    } else if (event.event === "down") this.holdings = this.holdings.filter((one) => one.device !== device);
  }

  /** None if nobody has that role now. */
  boardsOf(name: string, nowMs: number, within: { subscription?: string; floor?: string }): SimulatedBoard[] {
    if (name === "all") return this.boards;
    const wanted =
      name === "possessor"
        ? this.possessor(within.subscription)
        : name === "holder"
          ? this.holder(nowMs, within.floor)
          : name;
    return this.machines.filter((board) => board.name === wanted);
  }

  private possessor(subscription = this.boards[0].spec.subscriptions[0].name): string | undefined {
    const isUp = (device: string): boolean => this.boards.some((board) => board.name === device && board.isUp);
    return this.emitters.findLast((one) => (one.subscription ?? subscription) === subscription && isUp(one.device))
      ?.device;
  }

  private holder(nowMs: number, floor?: string): string | undefined {
    const first = this.boards[0].spec.subscriptions[0].floors?.[0]?.name;
    return this.holdings.findLast((one) => one.untilMs > nowMs && one.floor === (floor ?? first ?? one.floor))?.device;
  }
}
