import type { Strain } from "./events.js";

/** Why a fleet runs slower than its interval, for `status` and the view alike. */
export function strainText({ device, cause, load, rttMs }: Strain): string {
  if (cause === "load")
    return `${device} computes ${Math.round(100 * load)}% of the time. Lighten its program, or lengthen the interval.`;
  if (rttMs === 0) return "its rounds take too long. Lengthen the interval.";
  return `the link to ${device} takes ${rttMs} ms there and back. Improve it, or lengthen the interval.`;
}
