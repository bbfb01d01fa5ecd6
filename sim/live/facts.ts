import { basename } from "node:path";
import { deviceValue } from "../../src/fleet/setting-values.js";
import type { TraceEvent } from "../../src/trace/events.js";
import type { Facts, LiveEvent, Setting } from "../../src/view/feed.js";
import { entryOf, type Scenario, type ScenarioDevice, sensorNames } from "../scenario/scenario.js";
import type { World } from "../world/world.js";

/** Tells the page what each device has, and follows its settings through the events that change them. */
export class FactsTeller {
  private readonly facts = new Map<string, Facts>();

  constructor(
    private readonly scenario: Scenario,
    private readonly world: World,
    private readonly tell: (event: LiveEvent) => void,
  ) {
    for (const device of scenario.devices) this.change(device.name, factsOf(device, scenario));
  }

  observe(event: TraceEvent): void {
    if (event.event !== "action" || event.skipped || !(event.verb === "setting" || event.erase)) return;
    this.scenario.devices.forEach((device, place) => {
      const facts = this.facts.get(device.name) as Facts;
      if ((event.device ?? device.name) !== device.name) return;
      if (event.erase) return this.change(device.name, factsOf(device, this.scenario));
      if (!this.world.boards[place].isUp) return;
      const settings = facts.settings.map((setting) => changed(setting, event.set as Record<string, string>));
      this.change(device.name, { ...facts, settings });
    });
  }

  private change(device: string, facts: Facts): void {
    this.facts.set(device, facts);
    this.tell({ t: this.world.timeline.nowMs, device, event: "facts", facts });
  }
}

function changed(setting: Setting, set: Record<string, string>): Setting {
  if (!Object.hasOwn(set, setting.name)) return setting;
  const held = deviceValue(setting, set[setting.name]);
  return { ...setting, value: setting.choices?.[Number(held)] ?? held };
}

function factsOf(device: ScenarioDevice, { devices }: Scenario): Facts {
  const entry = entryOf(device);
  const sharing = devices.filter(({ keyLabel }) => keyLabel === device.keyLabel).length;
  const obstacles = [
    2 * sharing < devices.length && "it has another key",
    device.isUnlinked && devices.length > 1 && 'it has no link. List "gateways" in the fleet file',
  ];
  return {
    isBoard: device.chip !== undefined,
    model: entry?.board.title,
    build: entry?.program && basename(entry.program),
    subscriptions: device.subscriptions.map(({ name }) => name),
    sensors: sensorNames(device),
    outputs: device.outputs.map(({ name }) => name),
    settings: entry?.settings ?? [],
    buttons: entry?.buttons ?? [],
    isInvited: device.subscriptions.some(({ invited }) => invited),
    hasPins: entry !== undefined,
    obstacle: obstacles.find((text) => text !== false),
  };
}
