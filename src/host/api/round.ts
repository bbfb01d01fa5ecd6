import { hasOutputOn } from "../../protocol/following/notes.js";
import type { Recent } from "../../protocol/following/recent.js";
import type { Subscription } from "../../protocol/subscription.js";
import { idOfName } from "../names.js";
import { slotsOf } from "../slots.js";
import type { Round } from "./types.js";

export function copyRound({ round, roster }: Subscription, recent: Recent): Round {
  const slots = slotsOf(roster.members);
  const heard = slots.filter((slot) => round.heard.has(slot)).map((slot) => roster.nameAt(slot));
  const missing = slots.filter((slot) => !round.heard.has(slot)).map((slot) => roster.nameAt(slot));
  const state = round.state();
  const notes = round.notes.slice();
  const heardSlots = new Map(slotsOf(round.heard).map((slot) => [roster.idAt(slot), slot]));
  const readings = new Map<string, { value: number; recent: number; ageMs: number }>();
  for (const slot of slots)
    for (let i = 0; i < roster.sensorCount(slot); i++)
      readings.set(`${roster.idAt(slot)} ${roster.sensorIdAt(slot, i)}`, {
        value: round.value(slot, i),
        recent: recent.value(slot, i),
        ageMs: round.ageMs(slot, i),
      });
  const keyOf = (device: string, sensor: string): string => `${idOfName(device)} ${idOfName(sensor)}`;
  return {
    number: round.number,
    possessor: roster.nameAt(round.possessorSlot),
    receipt: round.isComplete(),
    alone: heard.length < 2,
    reading: (device, sensor) => readings.get(keyOf(device, sensor))?.value ?? NaN,
    recent: (device, sensor) => readings.get(keyOf(device, sensor))?.recent ?? NaN,
    ageMs: (device, sensor) => readings.get(keyOf(device, sensor))?.ageMs ?? NaN,
    isOn(device, output) {
      const slot = heardSlots.get(idOfName(device));
      return slot !== undefined && hasOutputOn(notes, slot, idOfName(output));
    },
    heard: () => [...heard],
    missing: () => [...missing],
    state: () => state,
  };
}
