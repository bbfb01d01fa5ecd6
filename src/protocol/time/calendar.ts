/** A moment in the fleet's time zone. */
export interface LocalTime {
  readonly year: number;
  /** 1 to 12. */
  readonly month: number;
  /** 1 to 31. */
  readonly day: number;
  /** 0 for Sunday, to 6 for Saturday. */
  readonly weekday: number;
  readonly hour: number;
  readonly minute: number;
  readonly second: number;
}

const DAY_SECONDS = 86400;
/** From 1 March 1968 to 1 January 1970. A year that starts in March ends with its leap day. */
const EPOCH_DAYS = 671;

function remainder(value: number, divisor: number): number {
  return value - Math.floor(value / divisor) * divisor;
}

/** `ms` is Unix time plus the zone's offset. Every fourth year is taken to leap, which holds until 2100. */
export function localTimeOf(ms: number): LocalTime {
  const seconds = Math.floor(ms / 1000);
  const days = Math.floor(seconds / DAY_SECONDS) + EPOCH_DAYS;
  const years = Math.floor((4 * days + 3) / 1461);
  const dayOfYear = days - Math.floor((1461 * years) / 4);
  // From March, any five months in a row have 153 days.
  const months = Math.floor((5 * dayOfYear + 2) / 153);
  return {
    year: 1968 + years + (months < 10 ? 0 : 1),
    month: months < 10 ? months + 3 : months - 9,
    day: dayOfYear - Math.floor((153 * months + 2) / 5) + 1,
    weekday: remainder(days + 5, 7),
    hour: remainder(Math.floor(seconds / 3600), 24),
    minute: remainder(Math.floor(seconds / 60), 60),
    second: remainder(seconds, 60),
  };
}
