import type { Address } from "../../src/protocol/base/platform.js";
import type { Command } from "../command.js";
import type { Setup } from "./firmware/hooks.js";
import { Hook, Order } from "./firmware/hooks.js";
import type { NativeCalls } from "./natives.js";

export interface ProbeListener {
  send(to: Address, datagram: Buffer): void;
  /** The hook's subject is the value at `slot`. */
  report(hook: Hook, slot: number): void;
}

/** Things that one of the probe's fibers waits for. It learns of each by a number, and then takes its bytes. */
class Queue {
  /** A fiber has asked at least once. */
  isServed = false;
  private readonly items: [label: number, bytes: Uint8Array][] = [];
  private current: Uint8Array = new Uint8Array(0);
  private waiter = 0;

  add(calls: NativeCalls | undefined, label: number, bytes: Uint8Array): void {
    if (!calls || this.waiter === 0) return void this.items.push([label, bytes]);
    this.current = bytes;
    calls.wake(this.waiter, label);
    this.waiter = 0;
  }

  await(calls: NativeCalls): void {
    this.isServed = true;
    const item = this.items.shift();
    if (!item) return void (this.waiter = calls.block());
    this.current = item[1];
    calls.give(item[0]);
  }

  take(calls: NativeCalls): void {
    calls.give(this.current);
  }
}

const jsonOf = (value: unknown): Buffer => Buffer.from(JSON.stringify(value));

/** The engine's end of firmware/probe.ts. */
export class ProbePort {
  private readonly datagrams = new Queue();
  private readonly orders = new Queue();
  private calls: NativeCalls | undefined;

  constructor(
    private readonly setup: Setup,
    private readonly listener: ProbeListener,
  ) {}

  /** Until the program has started its member, datagrams are lost, as on a link that is down. Orders wait. */
  receive(from: Address, datagram: Uint8Array): void {
    if (this.datagrams.isServed) this.datagrams.add(this.calls, from, datagram);
  }

  order(order: Order, command?: Command): void {
    this.orders.add(this.calls, order, jsonOf(command ?? {}));
  }

  /** False if the call is not the probe's. */
  answer(calls: NativeCalls): boolean {
    this.calls = calls;
    const hook = calls.number(0);
    if (hook > Hook.Event) this.listener.send(hook, Buffer.from(calls.bytes(1) as Buffer));
    else if (hook >= Hook.Pulse) this.listener.report(hook, calls.slot(1));
    else if (hook === Hook.Sender) this.datagrams.await(calls);
    else if (hook === Hook.Datagram) this.datagrams.take(calls);
    else if (hook === Hook.Order) this.orders.await(calls);
    else if (hook === Hook.Command) this.orders.take(calls);
    else if (hook === Hook.Setup) calls.give(jsonOf(this.setup));
    else return false;
    return true;
  }
}
