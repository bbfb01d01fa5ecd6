import type { MemberSet } from "../base/member-set.js";

export function unite(to: MemberSet, more: MemberSet): void {
  to.assign(to.low | more.low, to.high | more.high);
}

export function subtract(from: MemberSet, gone: MemberSet): void {
  from.assign(from.low & ~gone.low, from.high & ~gone.high);
}

export function isEmpty(set: MemberSet): boolean {
  return (set.low | set.high) === 0;
}
