import { HostBytes } from "../../host/bytes.js";
import { OperationError } from "../../base/errors.js";
import { shellWord } from "../../base/words.js";
import { KeyChange, type KeyPhase, type KeyStage } from "../../protocol/upkeep/key-change.js";
import type { Census } from "../census/census.js";
import { openKey } from "./key-envelope.js";
import { fingerprint } from "../../host/key.js";
import { lookUp } from "./look-up.js";

/** A change runs only while the desk keeps asking, so that it never ends unknown to the secrets file. */
const LEASE_MS = 15_000;

export interface KeyChangeRequest {
  /** The new key's fingerprint. */
  key: string;
  sealed: string;
  /** Devices that must take part, beyond those that the gateway knows. */
  devices: string[];
  /** Devices to give up on. They keep the old key, and so lose their place in the fleet. */
  without: string[];
}

export interface KeyChangeProgress {
  key: string;
  phase: KeyPhase;
  devices: { name: string; stage: KeyStage; present: boolean }[];
  /** Those given up on, those that were removed, and those that cannot be reached at all. */
  without: string[];
}

/** Runs one key change at a time for the desk. The devices hold all of its state, so any step can be run again. */
export class KeyChanges {
  private running?: { terms: string; change: KeyChange; leaseEndsAtMs: number };

  constructor(private readonly census: Census) {
    census.host.device.attach({ poll: () => this.current()?.poll() });
  }

  /** Throws whatever `advance` would refuse, and starts nothing. */
  check(request: KeyChangeRequest): void {
    this.plan(request);
  }

  /** Starts the change, or keeps it going. */
  advance(request: KeyChangeRequest): KeyChangeProgress {
    const { census } = this;
    const { key, listed, without } = this.plan(request);
    const terms = JSON.stringify([request.key, listed, without]);
    const change =
      this.running?.terms === terms
        ? this.running.change
        : census.host.call(() => new KeyChange(census.clients, HostBytes.copyOf(key), listed, without));
    this.running = { terms, change, leaseEndsAtMs: census.nowMs() + LEASE_MS };
    const devices = change.holders().map(({ name, stage, isPresent }) => ({ name, stage, present: isPresent }));
    return { key: request.key, phase: change.phase(), devices, without };
  }

  /** The fleet runs on at whatever step it has reached. */
  stop(): void {
    this.running = undefined;
  }

  private plan(request: KeyChangeRequest): { key: Uint8Array; listed: string[]; without: string[] } {
    const plan = { key: this.keyOf(request), ...this.takingPart(request) };
    const other = this.current();
    if (other && other.fingerprint !== request.key && other.phase() !== "done")
      throw new OperationError("Another key change is running on this gateway. Let it end first");
    return plan;
  }

  private current(): KeyChange | undefined {
    if (this.running && this.census.nowMs() > this.running.leaseEndsAtMs) this.stop();
    return this.running?.change;
  }

  /** Late in a change the gateway has retired the key that seals the new one, but then it holds the new one itself. */
  private keyOf({ key: wanted, sealed }: KeyChangeRequest): Uint8Array {
    const { keys } = this.census.host;
    const key = [...keys, ...keys.map((held) => openKey(sealed, held))].find(
      (one) => one && fingerprint(one) === wanted,
    );
    if (key) return key;
    throw new OperationError(
      "The gateway does not have the key that is in this secrets.yaml. Use the fleet's current copy",
    );
  }

  private takingPart({ devices, without: given }: KeyChangeRequest): { listed: string[]; without: string[] } {
    const { census } = this;
    const unlinked = census.fleet.devices.filter(({ link }) => link.type === "none").map(({ name }) => name);
    const all = [...new Set([...census.names(), ...devices])];
    const givenUp = given.map((name) => lookUp(name, all, "a device of this fleet"));
    if (givenUp.includes(census.host.name))
      throw new OperationError(`${census.host.name} is this gateway, and runs the change, so it cannot be left out`);
    // A member relays the new key, and so could read it.
    const member = givenUp.find((name) => census.homesOf(name).length > 0);
    if (member !== undefined)
      throw new OperationError(
        `${member} is a member now, so it cannot be left out. First run: systole remove ${shellWord(member)}`,
      );
    const isOut = (name: string): boolean => givenUp.includes(name) || census.isRemoved(name);
    const isUnreachable = (name: string): boolean =>
      !census.canAddress(name) || (unlinked.includes(name) && !census.sightingOf(name));
    return {
      listed: all.filter((name) => !isOut(name) && !isUnreachable(name)).sort(),
      without: all.filter((name) => name !== census.host.name && (isOut(name) || isUnreachable(name))).sort(),
    };
  }
}
