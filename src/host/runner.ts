import type { Bytes } from "../protocol/base/bytes.js";
import type { DeviceConfig } from "../protocol/base/config.js";
import { Device } from "../protocol/device.js";
import type { Observer } from "../protocol/observer.js";
import type { Address, Platform } from "../protocol/base/platform.js";
import { asUint8Array, HostBytes } from "./bytes.js";
import { Clock } from "./clock.js";
import { hostPrimitives } from "./cryptography.js";
import type { Storage } from "./storage.js";

/** Node's timers stand still in a suspend, so a long wait is made of short ones that each look at the clock. */
const SLEEP_MS_MAX = 500;

export interface RunnerOptions {
  config: DeviceConfig;
  observer: Observer;
  storage: Pick<Storage, "load" | "save">;
  send(to: Address, datagram: Uint8Array): void;
  /** The keys that the device accepts have changed. The primary one is first. */
  onKeys(keys: Uint8Array[]): void;
  /** The runner has stopped, because the protocol or its storage threw. To go on could break a guarantee. */
  onFailure(error: unknown): void;
}

/** A key change reaches the device over the network, and its host must follow it. */
class ReportingDevice extends Device {
  onKeys?: RunnerOptions["onKeys"];

  override setKeys(primary: Bytes, other: Bytes | undefined): void {
    super.setKeys(primary, other);
    this.onKeys?.((other ? [primary, other] : [primary]).map(asUint8Array));
  }
}

/** Runs one device in real time: it brings the protocol its datagrams and the time, and wakes it when it asks. */
export class Runner {
  readonly device: Device;
  readonly clock = new Clock();
  isStopped = false;
  /** What stopped it, if it stopped by itself. */
  failure: unknown;
  private timer?: NodeJS.Timeout;
  private timerAtMs = Infinity;
  private isInside = false;

  constructor(private readonly options: RunnerOptions) {
    const platform: Platform = {
      ...hostPrimitives,
      send: (to, datagram) => {
        if (!this.isStopped) options.send(to, asUint8Array(datagram));
      },
      load: (key) => options.storage.load(key),
      save: (key, record) => {
        try {
          options.storage.save(key, record);
        } catch (error) {
          this.fail(error);
          throw error;
        }
      },
    };
    const device = new ReportingDevice(platform, options.observer, options.config, this.clock.nowMs());
    device.onKeys = options.onKeys;
    this.device = device;
    this.schedule();
  }

  /** Every call into the protocol goes through here, from outside or from within one of its callbacks. */
  call<T>(work: () => T): T {
    if (this.isInside) return work();
    this.isInside = true;
    try {
      this.device.setTime(this.clock.nowMs());
      return work();
    } finally {
      this.isInside = false;
      this.schedule();
    }
  }

  receive(from: Address, datagram: Uint8Array): void {
    this.step((nowMs) => this.device.receive(from, HostBytes.copyOf(datagram), nowMs));
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  private step(work: (nowMs: number) => void): void {
    if (this.isStopped) return;
    try {
      const { context } = this.device;
      this.call(() => work(context.nowMs));
      context.busyMs += this.clock.nowMs() - context.nowMs;
    } catch (error) {
      this.fail(error);
    }
  }

  private fail(error: unknown): void {
    if (this.isStopped) return;
    this.stop();
    this.failure = error;
    this.options.onFailure(error);
  }

  private schedule(): void {
    const { wakeAtMs } = this.device.context;
    if (this.isStopped || (wakeAtMs >= this.timerAtMs && this.timerAtMs !== Infinity)) return;
    const nowMs = this.clock.nowMs();
    this.timerAtMs = Math.min(wakeAtMs, nowMs + SLEEP_MS_MAX);
    clearTimeout(this.timer);
    // On a busy machine, datagrams that already wait must be read before anything is taken to have timed out.
    this.timer = setTimeout(() => setImmediate(() => this.wake()), Math.max(0, Math.ceil(this.timerAtMs - nowMs)));
  }

  private wake(): void {
    this.timerAtMs = Infinity;
    this.step((nowMs) => {
      if (nowMs >= this.device.context.wakeAtMs) this.device.poll(nowMs);
    });
  }
}
