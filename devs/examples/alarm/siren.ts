import type { Member } from "systole";
import { startMember } from "systole";

const WATCHED = [
  ["front", "open"],
  ["back", "open"],
  ["hall", "motion"],
];
const EXIT_ROUNDS = 7; // time to leave the house
const SILENT_ROUNDS = 10; // time for a board to restart

const DISARMED = 0;
const ARMED = 1;
const SET_OFF = 2;

// The state is a stored number, so a power cut changes nothing.
const member: Member = await startMember({ sensors: { state: () => member.stored("state") } });
const siren = member.output("siren");
let exitRounds = 0;
let silentRounds = 0;

member.onButton((name) => {
  member.store("state", name === "arm" ? ARMED : DISARMED);
  exitRounds = EXIT_ROUNDS;
});

member.onRound((round) => {
  // These switches are latched, so even the shortest opening shows in a round.
  const readings = WATCHED.map((watched) => round.reading(watched[0], watched[1]));
  silentRounds = readings.some((reading) => isNaN(reading)) ? silentRounds + 1 : 0;

  if (exitRounds > 0) exitRounds--;
  else if (member.stored("state") === ARMED && (readings.includes(1) || silentRounds >= SILENT_ROUNDS))
    member.store("state", SET_OFF);
  siren.want(member.stored("state") === SET_OFF);
});
