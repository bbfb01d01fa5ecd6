// How a device answers. It keeps nothing for a request: the asker repeats it until an answer gets through.
import type { Bytes } from "../base/bytes.js";
import { DROP_KINDS } from "../base/drops.js";
import {
  Cursor,
  isSpoilt,
  putByte,
  putBytes,
  putNumber,
  putText,
  takeByte,
  takeNumber,
  takeText,
  written,
} from "../base/cursor.js";
import type { Groups } from "../groups/groups.js";
import { TYPE_BYTES_MAX, UPKEEP_BYTES_MAX } from "../groups/limits.js";
import { Channel } from "../groups/message.js";
import { channelOf, instanceOf, isBridge } from "../groups/tuple.js";
import { MEMBER_READINGS_MAX, NAME_BYTES_MAX } from "../base/limits.js";
import { changeKeys, putKeys } from "./keyring.js";
import { putValue, revisionOf, store } from "./settings.js";
import type { Upkeep } from "./upkeep.js";
import {
  ERROR_BYTES_MAX,
  HEADER_BYTES,
  LINKS_MAX,
  Operation,
  OUTPUTS_MAX,
  PROGRAM_BYTES_MAX,
  Result,
  UPKEEP_VERSION,
} from "./wire.js";

/** Interests of the longest type that fit one answer. */
const INTERESTS_PAGE = 14;

/** Writes the count of a list's first `most` items, and gives them. */
function putCount<T>(answer: Cursor, items: T[], most: number): T[] {
  const first = items.slice(0, most);
  putByte(answer, first.length);
  return first;
}

function putStatus(answer: Cursor, upkeep: Upkeep): void {
  const device = upkeep.device;
  const description = upkeep.describe();
  putText(answer, description.program, PROGRAM_BYTES_MAX);
  putNumber(answer, device.context.nowMs - upkeep.bootedAtMs);
  putNumber(answer, upkeep.restarts);
  putText(answer, upkeep.lastError, ERROR_BYTES_MAX);
  putNumber(answer, description.signalDbm || NaN);
  for (const name of putCount(answer, description.sensors, MEMBER_READINGS_MAX)) putText(answer, name, NAME_BYTES_MAX);
  const synapses = device.synapses.table.filter((synapse) => synapse.peerId !== 0);
  for (const synapse of putCount(answer, synapses, LINKS_MAX)) {
    putNumber(answer, synapse.peerId);
    putNumber(answer, synapse.rttMs);
    putNumber(answer, synapse.loss);
  }
  putByte(answer, DROP_KINDS);
  putBytes(answer, device.context.drops);
}

function putControls(answer: Cursor, upkeep: Upkeep): void {
  const names = upkeep.settingNames;
  for (const output of putCount(answer, upkeep.describe().outputs, OUTPUTS_MAX)) {
    putText(answer, output.name, NAME_BYTES_MAX);
    putByte(answer, output.on ? 1 : 0);
  }
  putNumber(answer, revisionOf(upkeep.settings));
  putByte(answer, names.length);
  for (let i = 0; i < names.length; i++) {
    putText(answer, names[i], NAME_BYTES_MAX);
    putValue(answer, upkeep.settings, i, false);
  }
}

function set(answer: Cursor, upkeep: Upkeep, request: Cursor): Result {
  const settings = upkeep.settings;
  const name = takeText(request);
  const index = upkeep.settingNames.indexOf(name);
  const change = { revision: takeNumber(request), isSwitch: takeByte(request), value: takeNumber(request) };
  if (isSpoilt(request)) return Result.Unsupported;
  if (index < 0) return Result.Unknown;
  const before = revisionOf(settings);
  const result = store(request.platform, settings, index, change);
  putNumber(answer, revisionOf(settings));
  putValue(answer, settings, index, true);
  if (revisionOf(settings) !== before) {
    upkeep.changed();
    if (upkeep.onSetting) upkeep.onSetting(name);
  }
  return result;
}

function putInterests(answer: Cursor, groups: Groups, first: number): void {
  const all = groups.interests.filter((interest) => channelOf(interest) === Channel.Application);
  putByte(answer, all.length);
  for (const interest of putCount(answer, all.slice(first), INTERESTS_PAGE)) {
    putByte(answer, instanceOf(interest));
    putByte(answer, isBridge(interest) ? 1 : 0);
    putText(answer, interest.type, TYPE_BYTES_MAX);
  }
}

function carryOut(answer: Cursor, upkeep: Upkeep, groups: Groups, request: Cursor): Result {
  const operation: Operation = request.bytes[1];
  let result = Result.Done;
  if (request.bytes[0] !== UPKEEP_VERSION) return Result.Unsupported;
  if (upkeep.serveBoard && (operation === Operation.Log || operation === Operation.Restart))
    return upkeep.serveBoard(upkeep, request, answer);
  if (operation > Operation.Retire) return Result.Unsupported;
  if (operation === Operation.Set) return set(answer, upkeep, request);
  if (operation === Operation.Controls) putControls(answer, upkeep);
  else if (operation === Operation.Interests) putInterests(answer, groups, takeByte(request));
  else {
    if (operation === Operation.Status) putStatus(answer, upkeep);
    if (operation >= Operation.Stage) result = changeKeys(upkeep.device, upkeep.keyring, operation, request);
    putKeys(answer, upkeep.device, upkeep.keyring);
  }
  return result;
}

/** The answer to a request that has at least a header. */
export function answerTo(upkeep: Upkeep, groups: Groups, request: Bytes): Bytes {
  const platform = upkeep.device.context.platform;
  const bytes = platform.alloc(UPKEEP_BYTES_MAX);
  const answer = new Cursor(platform, bytes, HEADER_BYTES + 1);
  bytes.blitAt(0, request, 0, HEADER_BYTES);
  bytes[0] = UPKEEP_VERSION;
  bytes[HEADER_BYTES] = carryOut(answer, upkeep, groups, new Cursor(platform, request, HEADER_BYTES));
  return written(answer);
}
