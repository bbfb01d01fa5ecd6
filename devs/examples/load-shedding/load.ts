import { startMember } from "systole";

const LOADS = ["boiler", "heater", "car", "pool"]; // by falling priority
const METER_LAG_ROUNDS = 3;

const member = await startMember();
const load = member.output("load");
const lesser = LOADS.slice(LOADS.indexOf(member.name) + 1);
let overRounds = 0;

member.onRound((round) => {
  const power = round.recent("meter", "power");
  const limit = member.setting("limit");

  // Over the limit, the least important load goes first, and the meter gets time to show it.
  const isNext = !lesser.some((name) => round.isOn(name, "load"));
  overRounds = power > limit && isNext ? overRounds + 1 : 0;
  // With no meter, or no gateway, the power is NaN.
  if (isNaN(power) || overRounds >= METER_LAG_ROUNDS) return load.stop();

  const fits = load.isOn() || power + member.setting("watts") <= limit;
  load.want(fits && member.setting("enabled") === 1);
});
