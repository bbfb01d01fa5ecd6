import type { Bytes } from "../base/bytes.js";
import type { KeptDevice } from "./kept.js";
import { Drop } from "../base/drops.js";
import type { Poller } from "../base/context.js";
import type { Cursor } from "../base/cursor.js";
import { clip } from "../base/cursor.js";
import type { Groups } from "../groups/groups.js";
import type { Message } from "../groups/message.js";
import { Channel } from "../groups/message.js";
import { isAddressable } from "../groups/tuple.js";
import type { Platform } from "../base/platform.js";
import { answerTo } from "./answers.js";
import { loadKeyring } from "./keyring.js";
import { Notifier, pollNotifier } from "./notices.js";
import type { SettingConfig, SettingValue } from "./settings.js";
import { loadSettings, valueAt } from "./settings.js";
import type { Result } from "./wire.js";
import { ANSWER, BOOTS_RECORD, ERROR_BYTES_MAX, HEADER_BYTES, REQUEST } from "./wire.js";

export interface OutputState {
  name: string;
  on: boolean;
}

/** What only the program around the protocol knows. It is asked for with each request, and not kept. */
export interface Description {
  /** The program's version. */
  program: string;
  /** In the order of the device's readings. */
  sensors: string[];
  outputs: OutputState[];
  /** The radio's signal strength, if there is a radio. */
  signalDbm?: number;
}

const BOOTS_VERSION = 1;

/** Stores one more boot, and gives the number of earlier ones. */
function countBoot(platform: Platform): number {
  const stored = platform.load(BOOTS_RECORD);
  const record = stored && stored.length === 5 && stored[0] === BOOTS_VERSION ? stored : platform.alloc(5);
  const earlier = record.getAt(1, "u32");
  record[0] = BOOTS_VERSION;
  record.setAt(1, "u32", earlier + 1);
  platform.save(BOOTS_RECORD, record);
  return earlier;
}

function serve(upkeep: Upkeep, groups: Groups, request: Message): void {
  const context = groups.carrier.context;
  const to = { instance: 1, type: ANSWER, device: request.from.device };
  if (request.body.length < HEADER_BYTES || !isAddressable(context.platform, to.device))
    return context.drop(Drop.Malformed, request.senderId);
  groups.send(to, answerTo(upkeep, groups, request.body), { channel: Channel.Upkeep, reliability: "unreliable" });
}

function pollerOf(upkeep: Upkeep): Poller {
  return () => upkeep.poll();
}

function startServing(upkeep: Upkeep, groups: Groups): Notifier {
  groups.listen(REQUEST, (request) => serve(upkeep, groups, request), { channel: Channel.Upkeep });
  return new Notifier(groups);
}

/**
 * Lets a device be looked after over the network: its status, its settings and its keys. Make it after the device's
 * subscriptions and before the first poll, because it puts the stored keys in force. It attaches itself.
 */
export class Upkeep {
  readonly settingNames: string[];
  readonly settings: Bytes;
  readonly keyring: Bytes;
  readonly restarts: number;
  readonly bootedAtMs: number;
  readonly notifiers: Notifier[];
  lastError = "";
  /** Called once a setting has been stored with a new value. It must not throw. */
  onSetting: ((name: string) => void) | undefined = undefined;
  /** Answers `Log` and `Restart`. */
  serveBoard: ((upkeep: Upkeep, request: Cursor, answer: Cursor) => Result) | undefined = undefined;

  /** `key` is the provisioned key. It throws a RangeError at bad settings. */
  constructor(
    readonly device: KeptDevice,
    key: Bytes,
    settings: SettingConfig[],
    readonly describe: () => Description,
  ) {
    const platform = device.context.platform;
    this.settingNames = settings.map((config) => config.name);
    this.settings = loadSettings(platform, settings);
    this.keyring = loadKeyring(device, key);
    this.restarts = countBoot(platform);
    this.bootedAtMs = device.context.nowMs;
    this.notifiers = [];
    for (const subscription of device.subscriptions) this.notifiers.push(startServing(this, subscription.groups));
    device.addPoller(pollerOf(this));
  }

  /** A setting's present value, or `undefined` if there is none of that name. */
  setting(name: string): SettingValue | undefined {
    const index = this.settingNames.indexOf(name);
    return index < 0 ? undefined : valueAt(this.settings, index);
  }

  /** Call it when an output has switched, so that watchers hear of it. */
  changed(): void {
    for (const notifier of this.notifiers) notifier.isOwed = true;
    this.device.context.wakeNow();
  }

  /** Keeps the start of an error's text for the status, until the next error or boot. */
  noteError(text: string): void {
    this.lastError = clip(this.device.context.platform, text, ERROR_BYTES_MAX).toString();
  }

  poll(): void {
    for (const notifier of this.notifiers) pollNotifier(notifier);
  }
}
