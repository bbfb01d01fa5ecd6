import { startMember } from "systole";

const EMPTY = 10; // percent of the tank
const FLUSH_ROUNDS = 7;

const member = await startMember();
const valve = member.output("valve");
let flushRounds = 0;

member.onButton(() => (flushRounds = FLUSH_ROUNDS));

member.onRound((round) => {
  // An unknown level is NaN, which fails the comparison, so it counts as empty.
  if (!(round.recent("tank", "level") > EMPTY)) {
    flushRounds = 0;
    return valve.stop();
  }
  if (valve.isOn() && flushRounds > 0) flushRounds--;

  const now = member.time();
  const mode = member.choice("mode");
  const dry = member.setting("dry") - (mode === "eco" ? 10 : 0);
  const isDue = now !== undefined && now.hour === 6 && mode !== "closed";
  // The valve waits for its turn on the floor, and keeps its own least and longest run.
  valve.want(flushRounds > 0 || (isDue && round.reading(member.name, "soil") < dry));
});
