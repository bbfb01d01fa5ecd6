// Only the fleet's socket pulls the interrupt pin. So just after a question of ARP or DHCP the link looks for the answer
// at every tick, and one that takes longer is found at its next check.
import * as ds from "@devicescript/core";

const HURRY_MS = 50;

let untilMs = 0;

export function hurry(): void {
  untilMs = ds.millis() + HURRY_MS;
}

export function isHurried(): boolean {
  return ds.millis() < untilMs;
}
