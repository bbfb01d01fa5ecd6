// The simulator's side of a board: it takes in commands, reports events, and is the link of a board with no real one.
// It runs before the program, and is no part of what is flashed. Steps in a function named `$$...` are not charged.
import * as ds from "@devicescript/core";
import { press } from "../../../devs/api/buttons.js";
import { allOutputs } from "../../../devs/api/outputs.js";
import { HAS_BUTTONS } from "../../../devs/board/parts.js";
import { enter } from "../../../devs/board/run-loop.js";
import { upkeepOf } from "../../../devs/board/upkeep.js";
import type { Link, LinkHost, LinkStarter } from "../../../devs/link.js";
import { fromClient } from "../../../devs/sensors/client.js";
import type { Wiring } from "../../../devs/wiring.js";
import { wire, wiredLink } from "../../../devs/wiring.js";
import type { Drop } from "../../../src/protocol/base/drops.js";
import type { Handler } from "../../../src/protocol/groups/message.js";
import type { Observer, Verdict } from "../../../src/protocol/observer.js";
import type { Address } from "../../../src/protocol/base/platform.js";
import type { Subscription } from "../../../src/protocol/subscription.js";
import { revisionOf, store } from "../../../src/protocol/upkeep/settings.js";
import type { Upkeep } from "../../../src/protocol/upkeep/upkeep.js";
import type { Command } from "../../command.js";
import { Driver, reportEnd, reportInterests } from "../../driver.js";
import type { Setup } from "./hooks.js";
import { Hook, Order } from "./hooks.js";
import { IS_LISTED } from "./kind.js";

/** The engine answers this native call, which a board has no use for. */
interface Engine {
  _twinMessage(hook: Hook.Sender | Hook.Order): Promise<number>;
  _twinMessage(hook: Hook.Setup | Hook.Datagram | Hook.Command): Buffer;
  _twinMessage(hook: Hook | Address, subject: unknown): void;
}

/** It is bound to the wiring, so it is let go once it is used. */
let startRealLink: LinkStarter | undefined = wiredLink();
let observer: Observer;
let isStarted = false;
let driver: Driver;
let isCommanding = false;

function $$pulse(subscription: Subscription): void {
  (ds as unknown as Engine)._twinMessage(Hook.Pulse, subscription);
  observer.pulse(subscription);
}

function $$receipt(subscription: Subscription): void {
  (ds as unknown as Engine)._twinMessage(Hook.Receipt, subscription);
  observer.receipt(subscription);
}

function $$view(subscription: Subscription): void {
  (ds as unknown as Engine)._twinMessage(Hook.View, subscription);
  observer.view(subscription);
}

function $$verdict(subscription: Subscription, outcome: Verdict): void {
  (ds as unknown as Engine)._twinMessage(Hook.Verdict, [subscription, outcome]);
  observer.verdict(subscription, outcome);
}

function $$drop(reason: Drop, deviceId: number, from: Address): void {
  (ds as unknown as Engine)._twinMessage(Hook.Drop, reason);
  observer.drop(reason, deviceId, from);
}

function $$report(event: unknown): void {
  (ds as unknown as Engine)._twinMessage(Hook.Event, event);
}

/** Two objects in one field would both stay on the heap, so the board's observer stays and is given the probe's functions. */
function watch(watched: Observer): void {
  const { pulse, receipt, view, verdict, drop } = watched;
  observer = { pulse, receipt, view, verdict, drop };
  watched.pulse = $$pulse;
  watched.receipt = $$receipt;
  watched.view = $$view;
  watched.verdict = $$verdict;
  watched.drop = $$drop;
}

function readSetup(): Setup {
  return JSON.parse((ds as unknown as Engine)._twinMessage(Hook.Setup).toString());
}

function noSignal(): number {
  return NaN;
}

async function $$carry(host: LinkHost): Promise<void> {
  for (;;) {
    const from = await (ds as unknown as Engine)._twinMessage(Hook.Sender);
    await host.receive(from, (ds as unknown as Engine)._twinMessage(Hook.Datagram));
  }
}

/** What a board does at a gateway's request. */
function changeSetting(name: string, value: number | boolean): void {
  const upkeep = upkeepOf() as Upkeep;
  const { settings, settingNames } = upkeep;
  const revision = revisionOf(settings);
  const change = { revision, isSwitch: typeof value === "number" ? 0 : 1, value: +value };
  store(enter().context.platform, settings, settingNames.indexOf(name), change);
  if (revisionOf(settings) === revision) return;
  upkeep.changed();
  if (upkeep.onSetting) upkeep.onSetting(name);
}

function obey(): void {
  enter();
  isCommanding = true;
  const command: Command = JSON.parse((ds as unknown as Engine)._twinMessage(Hook.Command).toString());
  if (command.verb === "setting") changeSetting(command.name as string, command.value as number | boolean);
  else if (command.verb !== "press") driver.command(command);
  else if (HAS_BUTTONS && !press(command.name as string))
    console.error(`the button "${command.name}" was pressed, and the program has no onButton`);
  isCommanding = false;
}

async function $$serve(host: LinkHost): Promise<void> {
  for (;;) {
    if ((await (ds as unknown as Engine)._twinMessage(Hook.Order)) === Order.LinkChanged) host.linkChanged();
    else obey();
  }
}

function traced(subscription: Subscription, handler: Handler): Handler {
  return (message) => {
    if (handler(message) === false) return false;
    const from = message.from.device;
    $$report({
      event: "message",
      from,
      type: message.to.type,
      body: message.body.toString(),
      subscription: subscription.name,
    });
    return true;
  };
}

/** Reports what a user's program listens to and receives, and how its sends end. The driver reports for its own. */
function traceProgram(subscription: Subscription): void {
  // On the device, reading a method binds it.
  const listen = subscription.groups.listen;
  const unlisten = subscription.groups.unlisten;
  const startSend = subscription.groups.send;
  subscription.groups.listen = (type, handler, options) => {
    const interest = listen(type, isCommanding ? handler : traced(subscription, handler), options);
    if (!isCommanding) reportInterests(driver, subscription);
    return interest;
  };
  subscription.groups.unlisten = (interest) => {
    unlisten(interest);
    if (!isCommanding) reportInterests(driver, subscription);
  };
  subscription.groups.send = (to, body, options) => {
    const bytes = typeof body === "string" ? Buffer.from(body) : body;
    const started = startSend(to, bytes, options);
    if (started && !isCommanding && !started.options.channel) reportEnd(driver, subscription, started, bytes.length);
    return started;
  };
}

function pollDriver(): void {
  driver.poll();
}

function startLink(host: LinkHost, settings: never): Link {
  // The linker cannot tell this from the real link's starter. So it learns that both run once, as on a board.
  if (isStarted) throw new Error("the link was started twice");
  isStarted = true;
  const device = enter();
  const given = readSetup();
  watch(device.context.observer);
  driver = new Driver(device.subscriptions, given.interests, allOutputs()[0], $$report);
  device.addPoller(pollDriver);
  if (!IS_LISTED && given.hasProgram) for (const subscription of device.subscriptions) traceProgram(subscription);
  $$serve.start(host);
  const start = startRealLink;
  startRealLink = undefined;
  if (start) return start(host, settings);
  for (const address of given.neighbours) host.addNeighbour(address);
  $$carry.start(host);
  return { send: (ds as unknown as Engine)._twinMessage, signal: noSignal };
}

function wireUp(): void {
  const given = readSetup();
  const wiring: Required<Wiring> = { link: startLink, sensors: {}, outputs: {} };
  // Of the stock sensor clients, this one's reading is a double: it carries any value that a scenario sets.
  for (const one of given.sensors) wiring.sensors[one.name] = fromClient(new ds.DcVoltageMeasurement(one.role));
  for (const one of given.outputs) wiring.outputs[one.name] = new ds.Relay(one.role);
  wire(wiring);
}

wireUp();
