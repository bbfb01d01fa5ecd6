import { fromAddress } from "../../base/address.js";
import type { HostDevice } from "../../host/host-device.js";
import { dropName } from "../../protocol/base/drops.js";
import type { TetherRefusal } from "../tether/options.js";

/** Strangers can cause any number of refusals, so only the latest are kept. */
const CLUES_MAX = 256;
/** A device that is refused keeps trying, so a clue that is not renewed in this time is out of date. */
const CLUE_MS = 5 * 60_000;

const TELLING = ["wrong-key", "duplicate-name", "one-way", "version", "roster-full", "readings-full", "policy", "full"];

/** One refusal by this gateway. */
export interface Clue {
  reason: string;
  /** 0 if the device did not say who it is. */
  deviceId: number;
  /** Where it came from, and for `duplicate-name` where the other one is, as far as is known. */
  ips: string[];
  atMs: number;
}

/** The refusals that can explain why a device is missing. */
export class Evidence {
  private readonly clues = new Map<string, Clue>();

  constructor(private readonly host: HostDevice) {
    host.on("drop", (drop, deviceId, from) => {
      // A tethered board's address is the gateway's own invention.
      const ips = [fromAddress(from).host].filter((ip) => !ip.startsWith("0."));
      this.note(dropName(drop), deviceId, ips);
    });
  }

  noteRefusal({ reason, deviceId, ip, otherIp }: TetherRefusal): void {
    this.note(reason, deviceId, otherIp === undefined ? [ip] : [ip, otherIp]);
  }

  /** The newest first. */
  recent(): Clue[] {
    const sinceMs = this.host.runner.clock.nowMs() - CLUE_MS;
    return [...this.clues.values()].filter(({ atMs }) => atMs > sinceMs).reverse();
  }

  private note(reason: string, deviceId: number, ips: string[]): void {
    if (!TELLING.includes(reason)) return;
    const key = `${reason} ${deviceId || ips[0]}`;
    this.clues.delete(key);
    this.clues.set(key, { reason, deviceId, ips, atMs: this.host.runner.clock.nowMs() });
    const [oldest] = this.clues.keys();
    if (this.clues.size > CLUES_MAX) this.clues.delete(oldest);
  }
}
