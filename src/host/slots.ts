import { MEMBERS_MAX } from "../protocol/base/limits.js";
import type { MemberSet } from "../protocol/base/member-set.js";

export function slotsOf(members: MemberSet): number[] {
  const slots: number[] = [];
  for (let slot = members.next(0); slot < MEMBERS_MAX; slot = members.next(slot + 1)) slots.push(slot);
  return slots;
}
