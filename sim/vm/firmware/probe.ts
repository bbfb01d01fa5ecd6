// The simulator's side of a board: a link over the stock socket, which also carries commands in and events out.
// It runs before the program, and is no part of what is flashed.
import * as ds from "@devicescript/core";
import { connect } from "@devicescript/net";
import { allOutputs, handleOf } from "../../../devs/api/outputs.js";
import { enter } from "../../../devs/board/run-loop.js";
import type { Link, LinkHost } from "../../../devs/link.js";
import { fromClient } from "../../../devs/sensors/client.js";
import type { Wiring } from "../../../devs/wiring.js";
import { wire } from "../../../devs/wiring.js";
import type { Drop } from "../../../src/protocol/base/drops.js";
import type { Handler } from "../../../src/protocol/groups/message.js";
import type { Observer, Verdict } from "../../../src/protocol/observer.js";
import type { Address } from "../../../src/protocol/base/platform.js";
import type { Subscription } from "../../../src/protocol/subscription.js";
import { Driver, reportEnd } from "../../driver.js";
import type { Setup } from "./frames.js";
import { ADDRESS_AT, DATAGRAM_AT, Frame } from "./frames.js";

const socket = await connect({ host: "simulator", port: 1 });
/** The engine's socket never refuses a write, so `send` never waits. */
const writer = socket as unknown as { send(frame: Buffer): void };
const signal = Buffer.alloc(1);
/** Not a property of `signal`: the runtime's collector frees the properties of a buffer. */
const mailbox: unknown[] = [signal, undefined];

let setup: Setup | undefined;
let observer: Observer;
let driver: Driver;
let isCommanding = false;

function tell(kind: Frame, subject: unknown): void {
  signal[0] = kind;
  mailbox[1] = subject;
  writer.send(signal);
  mailbox[1] = undefined;
}

function pulse(subscription: Subscription): void {
  tell(Frame.Pulse, subscription);
  observer.pulse(subscription);
}

function receipt(subscription: Subscription): void {
  tell(Frame.Receipt, subscription);
  observer.receipt(subscription);
}

function view(subscription: Subscription): void {
  tell(Frame.View, subscription);
  observer.view(subscription);
}

function verdict(subscription: Subscription, outcome: Verdict): void {
  tell(Frame.Verdict, [subscription, outcome]);
  observer.verdict(subscription, outcome);
}

function drop(reason: Drop, deviceId: number, from: Address): void {
  tell(Frame.Drop, reason);
  observer.drop(reason, deviceId, from);
}

function report(event: unknown): void {
  tell(Frame.Event, event);
}

function send(to: Address, datagram: Buffer): void {
  const frame = Buffer.alloc(DATAGRAM_AT + datagram.length);
  frame.setAt(ADDRESS_AT, "f64", to);
  frame.blitAt(DATAGRAM_AT, datagram, 0, datagram.length);
  writer.send(frame);
}

function noSignal(): number {
  return NaN;
}

function noPump(): boolean {
  return false;
}

async function take(host: LinkHost): Promise<void> {
  let frame = (await socket.recv()) as Buffer;
  if (frame[0] === Frame.Datagram) {
    const from = frame.getAt(ADDRESS_AT, "f64");
    // One copy of the datagram stays on the heap while the protocol runs, not two.
    frame = frame.slice(DATAGRAM_AT);
    await host.receive(from, frame);
  } else if (frame[0] === Frame.LinkChanged) host.linkChanged();
  else {
    enter();
    isCommanding = true;
    driver.command(JSON.parse(frame.slice(1).toString()));
    isCommanding = false;
  }
}

async function serve(host: LinkHost): Promise<void> {
  for (;;) await take(host);
}

function traced(subscription: Subscription, handler: Handler): Handler {
  return (message) => {
    if (handler(message) === false) return false;
    const from = message.from.device;
    report({
      event: "message",
      from,
      type: message.to.type,
      body: message.body.toString(),
      subscription: subscription.name,
    });
    return true;
  };
}

/** Reports what a user's program receives, and how its sends end. The driver reports for its own. */
function traceProgram(subscription: Subscription): void {
  // On the device, reading a method binds it.
  const listen = subscription.groups.listen;
  const startSend = subscription.groups.send;
  subscription.groups.listen = (type, handler, options) =>
    listen(type, isCommanding ? handler : traced(subscription, handler), options);
  subscription.groups.send = (to, body, options) => {
    const bytes = typeof body === "string" ? Buffer.from(body) : body;
    const started = startSend(to, bytes, options);
    if (started && !isCommanding && !started.options.channel) reportEnd(driver, subscription, started, bytes.length);
    return started;
  };
}

function startLink(host: LinkHost): Link {
  const device = enter();
  const given = setup as Setup;
  setup = undefined;
  observer = device.context.observer;
  (device.context as { observer: Observer }).observer = { pulse, receipt, view, verdict, drop };
  const pump = allOutputs().length > 0 ? handleOf(allOutputs()[0]) : { want: noPump, isOn: noPump };
  driver = new Driver(device.subscriptions, given.interests, pump, report);
  device.attach(driver);
  if (given.hasProgram) for (const subscription of device.subscriptions) traceProgram(subscription);
  for (const address of given.neighbours) host.addNeighbour(address);
  serve.start(host);
  tell(Frame.Ready, undefined);
  return { send, signal: noSignal };
}

async function wireUp(): Promise<void> {
  const given: Setup = JSON.parse(((await socket.recv()) as Buffer).slice(1).toString());
  setup = given;
  const wiring: Required<Wiring> = { link: startLink, sensors: {}, outputs: {} };
  // Of the stock sensor clients, this one's reading is a double: it carries any value that a scenario sets.
  for (const name of given.sensors) wiring.sensors[name] = fromClient(new ds.DcVoltageMeasurement(name));
  for (const name of given.outputs) wiring.outputs[name] = new ds.Relay(name);
  wire(wiring);
}

await wireUp();
