import type { Bytes } from "../base/bytes.js";
import type { Context } from "../base/context.js";
import { idOf, nameBytes } from "../base/context.js";
import { isAddressable } from "../groups/tuple.js";
import type { UpkeepClient } from "./client.js";
import { fingerprintOf } from "./keyring.js";
import type { KeyReport } from "./reports.js";
import { KEY_BYTES, Operation } from "./wire.js";

/** How far one device has come, as it last said. `busy` means that it holds a second key from another change. */
export type KeyStage = "unknown" | "busy" | "old" | "staged" | "switched" | "retired";

export interface KeyHolder {
  name: string;
  stage: KeyStage;
  /** It is in a roster, and its last question did not go unanswered. */
  isPresent: boolean;
}

/** The step that some device has still to take. */
export type KeyPhase = "stage" | "switch" | "retire" | "done";

interface Entry {
  name: string;
  isListed: boolean;
  client: UpkeepClient | undefined;
  keys: KeyReport | undefined;
  /** When the question that brought `keys` was asked. */
  askedAtMs: number;
  isAsked: boolean;
  isSilent: boolean;
  /** Set when a question changed nothing, so that it is not asked again at once. */
  restUntilMs: number;
}

/** Retiring ends synapses under the old key. Those to a device outside the change never renew, so the wait is bounded. */
const RENEWAL_INTERVALS = 10;

/**
 * Changes a fleet's key: every device stages it, then every device switches to it, then every device retires the old
 * one. It stores nothing and goes by what devices say, so a new one with the same key carries on after a crash: store
 * the key first. Attach it to the device, which must itself run `Upkeep`.
 */
export class KeyChange {
  /** The new key's, as 16 hex digits. */
  readonly fingerprint: string;
  readonly context: Context;
  entries: Entry[];
  /** Since when every device has been present and switched. Only answers to later questions allow retiring. */
  readySinceMs = Infinity;
  dueAtMs = -Infinity;
  isStopped = false;

  /**
   * `listed` are the devices that must take part, present or not. Members of the clients' subscriptions take part too,
   * unless they are `excluded`; those lose their place in the fleet.
   */
  constructor(
    readonly clients: UpkeepClient[],
    readonly key: Bytes,
    listed: string[],
    readonly excluded: string[],
  ) {
    if (key.length !== KEY_BYTES) throw new RangeError(`the key has ${key.length} bytes; a key has ${KEY_BYTES}`);
    if (clients.length === 0) throw new RangeError("a key change needs a subscription");
    this.context = clients[0].subscription.context;
    if (excluded.indexOf(this.context.name) >= 0)
      throw new RangeError(`"${this.context.name}" runs the key change, so it cannot be left out`);
    this.fingerprint = fingerprintOf(this.context.platform, key).toString("hex");
    this.entries = [];
    for (const name of listed) {
      nameBytes(this.context.platform, "device", name);
      enrol(this, name, true);
    }
    enrol(this, this.context.name, true);
    this.context.wakeNow();
  }

  holders(): KeyHolder[] {
    const holders: KeyHolder[] = [];
    for (const entry of this.entries)
      holders.push({ name: entry.name, stage: stageOf(this, entry), isPresent: isPresent(entry) });
    return holders;
  }

  phase(): KeyPhase {
    const stages = this.holders().map((holder) => holder.stage);
    if (stages.some((stage) => stage === "unknown" || stage === "busy" || stage === "old")) return "stage";
    if (stages.indexOf("staged") >= 0) return "switch";
    return stages.indexOf("switched") >= 0 ? "retire" : "done";
  }

  /** Asks nothing more. The fleet runs on at whatever step it has reached. */
  stop(): void {
    this.isStopped = true;
  }

  poll(): void {
    if (this.isStopped || !this.context.isDue(this.dueAtMs)) return;
    followRosters(this);
    const phase = this.phase();
    if (phase === "done") return this.stop();
    const isEveryonePresent = this.entries.every(isPresent);
    if (phase !== "retire" || !isEveryonePresent) this.readySinceMs = Infinity;
    else this.readySinceMs = Math.min(this.readySinceMs, this.context.nowMs);
    const mayRetire = isEveryoneConfirmed(this);
    for (const entry of this.entries) {
      const step = stepFor(this, entry, phase === "switch" && isEveryonePresent, mayRetire);
      if (step !== undefined) ask(this, entry, step);
    }
    this.dueAtMs = this.context.nowMs + waitMs(this) / 2;
    this.context.wake(this.dueAtMs);
  }
}

function waitMs(change: KeyChange): number {
  return change.clients.reduce((most: number, client: UpkeepClient) => Math.max(most, client.subscription.waitMs()), 0);
}

function enrol(change: KeyChange, name: string, isListed: boolean): void {
  if (!isAddressable(change.context.platform, name)) return;
  if (change.excluded.indexOf(name) >= 0 || change.entries.some((entry) => entry.name === name)) return;
  change.entries.push({
    name,
    isListed,
    client: undefined,
    keys: undefined,
    askedAtMs: -Infinity,
    isAsked: false,
    isSilent: false,
    restUntilMs: -Infinity,
  });
}

function clientFor(clients: UpkeepClient[], id: number): UpkeepClient | undefined {
  return clients.find((client) => client.subscription.roster.slotOf(id) >= 0);
}

function followRosters(change: KeyChange): void {
  const clients = change.clients.filter((client) => client.subscription.isMember());
  for (const client of clients) for (const name of client.subscription.roster.names()) enrol(change, name, false);
  for (const entry of change.entries) entry.client = clientFor(clients, idOf(change.context.platform, entry.name));
  change.entries = change.entries.filter((entry) => entry.isListed || entry.client !== undefined);
}

function stageOf(change: KeyChange, entry: Entry): KeyStage {
  const keys = entry.keys;
  if (keys === undefined) return "unknown";
  if (keys.primary === change.fingerprint) return keys.other === undefined ? "retired" : "switched";
  if (keys.other === undefined) return "old";
  return keys.other === change.fingerprint ? "staged" : "busy";
}

function isConfirmed(change: KeyChange, entry: Entry): boolean {
  if (entry.keys === undefined || entry.askedAtMs < change.readySinceMs) return false;
  return entry.keys.isRenewed || entry.askedAtMs >= change.readySinceMs + RENEWAL_INTERVALS * waitMs(change);
}

function isEveryoneConfirmed(change: KeyChange): boolean {
  return change.entries.every((entry) => isConfirmed(change, entry));
}

function stepFor(change: KeyChange, entry: Entry, maySwitch: boolean, mayRetire: boolean): Operation | undefined {
  const stage = stageOf(change, entry);
  if (stage === "unknown" || stage === "busy" || entry.isSilent) return Operation.Keys;
  if (stage === "old") return Operation.Stage;
  if (stage === "staged") return maySwitch ? Operation.Switch : undefined;
  if (mayRetire) return stage === "switched" ? Operation.Retire : undefined;
  return change.readySinceMs < Infinity && !isConfirmed(change, entry) ? Operation.Keys : undefined;
}

function ask(change: KeyChange, entry: Entry, step: Operation): void {
  const client = entry.client;
  const askedAtMs = change.context.nowMs;
  if (client === undefined || entry.isAsked || askedAtMs < entry.restUntilMs || !client.hasRoom()) return;
  const before = stageOf(change, entry);
  entry.isAsked = true;
  client.keys(entry.name, step, entry.keys === undefined ? 0 : entry.keys.revision, change.key, (keys) => {
    entry.isAsked = false;
    entry.isSilent = keys === undefined;
    if (keys !== undefined) {
      entry.keys = keys;
      entry.askedAtMs = askedAtMs;
    }
    if (stageOf(change, entry) === before) entry.restUntilMs = change.context.nowMs + waitMs(change);
    change.dueAtMs = change.context.nowMs;
    change.context.wake(change.dueAtMs);
  });
}

function isPresent(entry: Entry): boolean {
  return entry.client !== undefined && !entry.isSilent;
}
