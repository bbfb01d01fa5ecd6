import type { Scenario } from "../scenario/scenario.js";
import type { Check, Fail } from "./check.js";

function holdersOf(devices: Scenario["devices"], floor: string): number {
  const floors = devices.flatMap(({ subscriptions }) => subscriptions.flatMap((one) => one.floors ?? []));
  return floors.find(({ name }) => name === floor)?.holders ?? 1;
}

/** Guarantee 5: each of a floor's places never has two holders, and its fences rise while no flash is erased. */
export function oneHolder({ devices }: Scenario, fail: Fail): Check {
  const latest = new Map<string, { device: string; name: string; fence: number; untilMs: number }>();
  let wasErased = false;

  return {
    action: ({ erase }) => void (wasErased ||= erase === true),
    down({ device, t }) {
      for (const holding of latest.values())
        if (holding.device === device) holding.untilMs = Math.min(holding.untilMs, t);
    },
    floor(event) {
      const { device, name, t } = event;
      if (!event.held) {
        for (const holding of latest.values())
          if (holding.device === device && holding.name === name) holding.untilMs = Math.min(holding.untilMs, t);
        return;
      }
      const { fence, until, place = 0 } = event;
      const last = latest.get(`${place} ${name}`);
      if (place > 0 && place >= holdersOf(devices, name)) fail(`${device} holds a place that "${name}" does not have`);
      if (!Number.isFinite(fence) || !Number.isFinite(until))
        return fail(`${device} holds "${name}" with no fence or end`);
      latest.set(`${place} ${name}`, { device, name, fence, untilMs: until });
      if (!last || (last.device === device && last.fence === fence)) return;
      if (last.device !== device && t < last.untilMs) fail(`${last.device} and ${device} both hold "${name}"`);
      else if (fence <= last.fence && !wasErased)
        fail(`${device} holds "${name}" with fence ${fence}, after ${last.device} with fence ${last.fence}`);
    },
  };
}

/** Outputs that are tied to one floor are on at no more devices than it has holders. A hung chip is beyond any lease. */
export function oneOutput({ devices }: Scenario, fail: Fail): Check {
  let running: { device: string; name: string; floor?: string }[] = [];
  const frozen = new Set<string | null>();

  return {
    action: ({ verb, device }) => void (verb === "freeze" && frozen.add(device)),
    output({ device, name, on }) {
      running = running.filter((one) => one.device !== device || one.name !== name);
      const floor = devices.find((one) => one.name === device)?.outputs.find((one) => one.name === name)?.floor;
      if (!on || floor === undefined) return;
      const others = running.filter((one) => one.floor === floor && one.device !== device && !frozen.has(one.device));
      if (new Set(others.map((one) => one.device)).size >= holdersOf(devices, floor) && !frozen.has(null))
        fail(
          `${others.map((one) => `${one.device}'s ${one.name}`).join(", ")} and ${device}'s ${name} are on together`,
        );
      running.push({ device, name, floor });
    },
  };
}
