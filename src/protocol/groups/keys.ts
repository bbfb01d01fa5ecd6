// How interests are filed in the directory. Even keys are members of a group; odd keys are bridges and watchers.
import { extendHash, HASH_START } from "../base/bytes.js";
import type { MemberSet } from "../base/member-set.js";
import { noMembers } from "../base/member-set.js";
import { KEY_MASK, lookUp } from "./directory.js";
import type { GroupsState } from "./state.js";
import { ANY, Channel } from "./message.js";
import { channelOf, isBridge } from "./tuple.js";

// Above every hashed key, so they are never cut off.
const EVERY_TYPE = 0x7ffffe;
const WATCHERS = 0x7ffffd;

/** Deeper types share the key of their first segments. That bounds a board's work, and only routes wider. */
const DEPTH_MAX = 4;

const DOT = 46;

/** The keys of a type's first segment, of its first two, and so on. */
function keysOf(groups: GroupsState, type: string): number[] {
  if (type === ANY) return [EVERY_TYPE];
  const bytes = groups.carrier.context.platform.encode(type);
  const keys: number[] = [];
  let hash = HASH_START;
  for (let from = 0; from < bytes.length && keys.length < DEPTH_MAX;) {
    let to = bytes.indexOf(DOT, from + 1);
    if (to < 0) to = bytes.length;
    hash = extendHash(hash, bytes, from, to);
    keys.push(((hash >>> 11) + 1) << 1);
    from = to;
  }
  return keys;
}

/** An interest is filed under its type and each one above. A bridge takes those below too, so under the topmost. */
export function ownKeys(groups: GroupsState): number[] {
  const keys: number[] = [];
  for (const interest of groups.interests) {
    if (channelOf(interest) === Channel.Notices) keys.push(WATCHERS);
    if (channelOf(interest) !== Channel.Application) continue;
    const own = keysOf(groups, interest.type);
    if (isBridge(interest)) keys.push(own[0] + 1);
    else for (const key of own) keys.push(key);
  }
  return keys;
}

/** The members of a group, or the bridges that lead to more of it. */
export function find(groups: GroupsState, type: string, bridges: boolean): MemberSet {
  const directory = groups.naming.directory;
  const odd = bridges ? 1 : 0;
  const found = noMembers();
  if (type === ANY) lookUp(directory, odd, 1, found);
  else {
    lookUp(directory, EVERY_TYPE + odd, KEY_MASK, found);
    const keys = keysOf(groups, type);
    lookUp(directory, keys[bridges ? 0 : keys.length - 1] + odd, KEY_MASK, found);
  }
  return found;
}

export function findWatchers(groups: GroupsState): MemberSet {
  const found = noMembers();
  lookUp(groups.naming.directory, WATCHERS, KEY_MASK, found);
  return found;
}
