import { InputError, OperationError } from "../../base/errors.js";
import { shellWord } from "../../base/words.js";
import { deviceValue } from "../../fleet/setting-values.js";
import type { SetReport } from "../../protocol/upkeep/client.js";
import type { Census } from "../census/census.js";
import { itemsOf } from "../census/snapshot.js";
import type { ItemValue } from "../items.js";
import { lookUp } from "./look-up.js";

/** For each device, with the one under way. */
const WAITING_MAX = 64;

export interface SetRequest {
  device: string;
  setting: string;
  /** Text is read as the setting's type. */
  value: ItemValue;
}

export interface SetResult {
  device: string;
  setting: string;
  value: ItemValue;
}

/** `held` is the value as the device holds it. */
type Change = SetResult & { held: number | boolean };

/** A device's settings have one revision, for which changes would compete. So they go one at a time, in order. */
export class Settings {
  private readonly queues = new Map<string, Promise<unknown>[]>();

  constructor(private readonly census: Census) {}

  /** False too for a request that would be refused. */
  isInForce(request: SetRequest): boolean {
    try {
      const { device, setting, value } = readChange(this.census, request);
      const { items } = itemsOf(this.census, device);
      return items.some((item) => item.kind === "setting" && item.name === setting && item.value === value);
    } catch {
      return false;
    }
  }

  /** Resolves once the device has the value in its flash. */
  async change(request: SetRequest): Promise<SetResult> {
    const change = readChange(this.census, request);
    const { device } = change;
    const queue = this.queues.get(device) ?? [];
    if (queue.length >= WAITING_MAX)
      throw new OperationError(
        `${device} has ${WAITING_MAX} changes waiting, so this one was not made. Try again shortly`,
      );
    const stored = Promise.allSettled(queue.slice(-1)).then(() => store(this.census, change));
    queue.push(stored);
    this.queues.set(device, queue);
    try {
      return await stored;
    } finally {
      void queue.shift();
      if (queue.length === 0) this.queues.delete(device);
    }
  }
}

function readChange(census: Census, request: SetRequest): Change {
  const device = lookUp(request.device, census.names(), "a device of this fleet");
  const { items, isComplete } = itemsOf(census, device);
  const settings = items.filter(({ kind }) => kind === "setting");
  if (settings.length === 0 && (!census.clientFor(device) || !isComplete)) throw absenceOf(device);
  if (settings.length === 0) throw new InputError(`${device} has no settings. Give it some in the fleet file`);
  const names = settings.map(({ name }) => name);
  const setting = lookUp(request.setting, names, `a setting of ${device}`);
  const item = settings[names.indexOf(setting)];
  const held = deviceValue(item, request.value);
  return { device, setting, held, value: item.choices?.[Number(held)] ?? held };
}

async function store(census: Census, { device, setting, value, held }: Change): Promise<SetResult> {
  const client = census.clientFor(device);
  if (!client) throw absenceOf(device);
  if (!client.hasRoom()) throw new OperationError("The gateway has too many questions open. Try again shortly");
  const report = await new Promise<SetReport>((resolve) =>
    census.host.call(() => client.set(device, setting, held, resolve)),
  );
  if (report.outcome !== "stored") throw refusalOf(report, { device, setting, value });
  return { device, setting, value };
}

export function absenceOf(device: string): Error {
  return new OperationError(`${device} is not here now, so nothing was changed. Run: systole status`);
}

function refusalOf({ outcome, min = -Infinity, max = Infinity }: SetReport, asked: SetResult): Error {
  const { device, setting, value } = asked;
  if (outcome === "out-of-range") {
    const bounds = [Number.isFinite(min) && `at least ${min}`, Number.isFinite(max) && `at most ${max}`];
    return new InputError(
      `${value} is out of range: ${setting} of ${device} is ${bounds.filter(Boolean).join(" and ")}`,
    );
  }
  if (outcome === "timeout")
    return new OperationError(`${device} did not answer, so it may or may not have the new value. Run: systole status`);
  if (outcome === "conflict") return new OperationError(`Others keep changing the settings of ${device}. Try again`);
  return new OperationError(
    `${device} was flashed without this ${setting}, so nothing was changed. Run: systole flash ${shellWord(device)}`,
  );
}
