// The scenario program. It compiles under DeviceScript too, so a verb means the same on both engines.
import type { FloorChange } from "../src/protocol/floor/floor.js";
import type { UsedFloor } from "../src/protocol/floor/floors.js";
import type { Handler } from "../src/protocol/groups/message.js";
import { ANY, ANY_INSTANCE, Channel } from "../src/protocol/groups/message.js";
import type { Send } from "../src/protocol/groups/state.js";
import { channelOf } from "../src/protocol/groups/tuple.js";
import type { Subscription } from "../src/protocol/subscription.js";
import type { Command } from "./command.js";
import type { ProgramEvent } from "../src/trace/events.js";

export interface Pump {
  want(on: boolean): void;
  isOn(): boolean;
}

function tell(driver: Driver, subscription: string, event: ProgramEvent): void {
  if (subscription !== driver.subscriptions[0].name) event.subscription = subscription;
  driver.report(event);
}

function reportFloor(driver: Driver, floor: UsedFloor, change: FloorChange): void {
  const subscription = floor.carrier;
  const name = floor.name;
  if (change === "denied") return;
  if (change === "lost") tell(driver, subscription.name, { event: "floor", name, held: false });
  else {
    const event: ProgramEvent = { event: "floor", name, held: true, fence: floor.fence(), until: floor.untilMs() };
    if (floor.place() !== undefined) event.place = floor.place();
    tell(driver, subscription.name, event);
  }
  // The pump may have switched, and its run is timed at polls.
  if (driver.leftMs > 0) subscription.context.wake(subscription.context.nowMs);
}

function watchFloors(driver: Driver, subscription: Subscription): void {
  const floors = subscription.floors;
  const earlier = floors.onChange;
  floors.onChange = (floor, change) => {
    reportFloor(driver, floor, change);
    if (earlier) earlier(floor, change);
  };
  floors.onMessage = (direction, name, from, to) =>
    tell(driver, subscription.name, { event: "floor-message", direction, name, from, to });
}

export function reportInterests(driver: Driver, subscription: Subscription): void {
  const types: string[] = [];
  for (const one of subscription.groups.interests) if (channelOf(one) === Channel.Application) types.push(one.type);
  tell(driver, subscription.name, { event: "interests", types });
}

function setInterest(driver: Driver, subscription: Subscription, type: string, isDropped: boolean): void {
  const groups = subscription.groups;
  const held = groups.interests.find((one) => one.type === type && channelOf(one) === Channel.Application);
  if (held && isDropped) groups.unlisten(held);
  if (held || isDropped) return;
  const index = driver.subscriptions.indexOf(subscription);
  if (!driver.handlers[index]) driver.handlers[index] = handlerOf(driver, subscription);
  groups.listen(type, driver.handlers[index]);
}

function handlerOf(driver: Driver, subscription: Subscription): Handler {
  return (message) => {
    const body = message.body.toString("utf8");
    tell(driver, subscription.name, { event: "message", from: message.from.device, type: message.to.type, body });
  };
}

/** A closure keeps its maker's whole frame, so this one is made away from the command, and reads the frame's own body. */
export function reportEnd(driver: Driver, subscription: Subscription, send: Send, bodyBytes: number): void {
  const earlier = send.options.done;
  send.options.done = (ended) => {
    const body = send.frame.slice(send.frame.length - bodyBytes).toString("utf8");
    const outcome = ended.acknowledged ? "acknowledged" : "timeout";
    tell(driver, subscription.name, { event: "sent", body, outcome, by: ended.by });
    if (earlier) earlier(ended);
  };
}

function send(driver: Driver, subscription: Subscription, command: Command): void {
  const to = { instance: command.name ? 1 : ANY_INSTANCE, type: command.type as string, device: command.name || ANY };
  const body = subscription.context.platform.encode(command.text as string);
  const started = subscription.groups.send(to, body, { reliability: command.reliability });
  if (started) reportEnd(driver, subscription, started, body.length);
}

function deny(): boolean {
  return false;
}

function useFloor(floor: UsedFloor, command: Command): void {
  floor.decide = command.keep ? deny : undefined;
  if (command.verb === "request") floor.request();
  else floor.release();
}

/** False if the protocol refuses it at once. */
function carryOut(driver: Driver, subscription: Subscription, command: Command): boolean {
  const verb = command.verb;
  const name = command.name as string;
  if (verb === "add") return subscription.add(name);
  if (verb === "remove") return subscription.remove(name);
  if (verb === "cede") return subscription.cede(name);
  if (verb === "state") return subscription.setState(command.text as string);
  if (verb === "leave") subscription.leave();
  else if (verb === "interest") setInterest(driver, subscription, command.type as string, command.drop === true);
  else if (verb === "send") send(driver, subscription, command);
  else if (verb === "want") {
    driver.poll();
    driver.leftMs = command.forMs as number;
    driver.wish();
  } else useFloor(subscription.floors.get(name) as UsedFloor, command);
  return true;
}

/** Does what a scenario asks of a device, and reports its messages and floors. Attach it to the device after the pump. */
export class Driver {
  /** How much longer the pump is to run. */
  leftMs = 0;
  /** The last poll, if the pump was on then; otherwise -1. */
  private ranAtMs = -1;
  /** One for each subscription, made for its first interest and shared by the rest. */
  readonly handlers: Handler[] = [];

  constructor(
    readonly subscriptions: Subscription[],
    interests: string[],
    private readonly pump: Pump | undefined,
    readonly report: (event: ProgramEvent) => void,
  ) {
    for (const subscription of subscriptions) watchFloors(this, subscription);
    for (const type of interests) this.command({ verb: "interest", type });
  }

  command(command: Command): void {
    // The linker must see that the index is a number, or it lays subscriptions out otherwise than on a real board.
    const subscription = this.subscriptions[(command.subscription || 0) | 0];
    try {
      const isDone = carryOut(this, subscription, command);
      if (command.verb === "interest") reportInterests(this, subscription);
      if (isDone) return;
      if (!subscription.isMember()) tell(this, subscription.name, { event: "drop", reason: "not-a-member" });
      else if (command.verb === "state") tell(this, subscription.name, { event: "drop", reason: "not-the-possessor" });
    } catch (error) {
      // The protocol has counted the refusal as a drop. Any other error is a crash.
      if (!(error instanceof RangeError)) throw error;
      tell(this, subscription.name, { event: "log", text: error.message });
      if (command.verb === "interest") reportInterests(this, subscription);
    }
  }

  poll(): void {
    if (this.leftMs > 0) this.wish();
  }

  wish(): void {
    const context = this.subscriptions[0].context;
    const nowMs = context.nowMs;
    if (this.ranAtMs >= 0) this.leftMs -= nowMs - this.ranAtMs;
    const pump = this.pump;
    if (pump) pump.want(this.leftMs > 0);
    this.ranAtMs = this.leftMs > 0 && pump && pump.isOn() ? nowMs : -1;
    // A wish lapses unless it is repeated.
    if (this.leftMs > 0) context.wake(nowMs + this.subscriptions[0].waitMs());
    if (this.ranAtMs >= 0) context.wake(nowMs + this.leftMs);
  }
}
