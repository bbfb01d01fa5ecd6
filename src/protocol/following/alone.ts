// A follower with no peer in reach keeps its program running, on rounds that hold only its own readings.
import { closeView } from "./exchange.js";
import type { Member } from "./member.js";
import { PulseAt } from "./pulse-frame.js";
import { adoptOwnRoster, turnRound } from "./pulses.js";
import { ALONE_BEATS, becomeSeeking } from "./standing.js";

export function pollAlone(member: Member): void {
  const { context, round, roster } = member;
  if (!context.isDue(member.isMember ? round.startedAtMs + ALONE_BEATS * member.beatMs : member.aloneAtMs)) return;
  const dueAtMs = member.isMember ? context.nowMs : member.aloneAtMs;
  closeView(member);
  if (member.isMember) becomeSeeking(member);
  // It keeps its beat, unless it has stalled.
  member.aloneAtMs = (context.nowMs - dueAtMs < member.intervalMs ? dueAtMs : context.nowMs) + member.intervalMs;
  context.wake(member.aloneAtMs);
  if (!member.isListedRightly) adoptOwnRoster(member);
  // This pulse is never sent. It keeps the last state, under a reign that is nobody else's.
  const pulse = round.pulse.slice();
  pulse[PulseAt.Flags] = 0;
  pulse[PulseAt.Possessor] = roster.ownSlot;
  pulse.setAt(PulseAt.Reign, "i32", context.boot);
  // Where half of the numbers are used up, its own reign starts them again.
  const isSpent = round.reign !== context.boot && pulse[PulseAt.Number + 3] > 127;
  pulse.setAt(PulseAt.Number, "u32", isSpent ? 1 : round.number + 1);
  pulse.setAt(PulseAt.Wait, "u32", member.intervalMs);
  turnRound(member, pulse, 0);
  member.readings.writeRecord(round, roster.recordAt(roster.ownSlot));
  context.observer.view(member.owner);
}
