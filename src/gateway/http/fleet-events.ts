import type { HostEvent, TraceLine } from "../../trace/events.js";
import type { Subscription } from "../../protocol/subscription.js";
import type { Controls } from "../../protocol/upkeep/reports.js";
import type { Census } from "../census/census.js";
import { itemsOf } from "../census/snapshot.js";
import { listGroups } from "../desk/groups.js";

/** Synapses and interests settle within a few rounds of a change. One survey then serves for all of it. */
const SURVEY_ROUNDS = 3;
/** A member that does not answer may have no upkeep, so it is not asked for ever. */
const SURVEYS_MAX = 3;

/** Tells, as events, what the gateway learns of other devices. Each is told when it changes. */
export class FleetEvents {
  private readonly told = new Map<string, string>();
  private readonly holders = new Map<object, string[]>();
  private readonly surveys = new Map<Subscription, { shape: string; steadyRounds: number; isWhole: boolean }>();

  constructor(
    private readonly census: Census,
    private readonly publish: (line: TraceLine) => void,
  ) {}

  start(): void {
    const { census } = this;
    census.host.on("view", (subscription) => {
      this.tellFloors(subscription);
      this.surveyIfSettled(subscription);
    });
    census.on("controls", (name, now, before) => this.tellControls(name, now, before));
    census.on("status", (name, { synapses }) => {
      const sensors = census.fleet.devices.find((device) => device.name === name)?.sensors ?? [];
      const units = sensors.flatMap((sensor) => (sensor.unit ? [[sensor.name, sensor.unit]] : []));
      this.tellIfNew(name, { event: "units", units: Object.fromEntries(units) });
      this.tellIfNew(name, { event: "links", peers: synapses.flatMap(({ peer }) => peer || []).sort() });
    });
  }

  private tell(device: string, event: HostEvent, subscription?: Subscription): void {
    this.publish({ ...this.census.host.stamp(event, subscription), device });
  }

  private tellIfNew(device: string, event: HostEvent, subscription?: Subscription): void {
    const key = JSON.stringify([device, event.event, subscription?.name]);
    const text = JSON.stringify(event);
    if (this.told.get(key) !== text) this.tell(device, event, subscription);
    this.told.set(key, text);
  }

  private tellControls(device: string, now: Controls, before: Controls | undefined): void {
    for (const { name, on } of now.outputs)
      if (before?.outputs.find((old) => old.name === name)?.on !== on) this.tell(device, { event: "output", name, on });
    const { items } = itemsOf(this.census, device);
    for (const { name, value } of now.settings) {
      const choices = items.find((item) => item.kind === "setting" && item.name === name)?.choices;
      if (before?.settings.find((old) => old.name === name)?.value !== value)
        this.tell(device, { event: "setting", name, value: choices?.[Number(value)] ?? value });
    }
  }

  private tellFloors(subscription: Subscription): void {
    for (const floor of subscription.floors.all) {
      const { name } = floor;
      const [last, holders] = [this.holders.get(floor) ?? [], floor.holders()];
      this.holders.set(floor, holders);
      for (const gone of last.filter((one) => !holders.includes(one)))
        this.tell(gone, { event: "floor", name, held: false }, subscription);
      for (const come of holders.filter((one) => !last.includes(one)))
        this.tell(come, { event: "floor", name, held: true }, subscription);
    }
  }

  private surveyIfSettled(subscription: Subscription): void {
    const shape = JSON.stringify([subscription.roster.names(), subscription.groups.naming.directory.toString("hex")]);
    const last = this.surveys.get(subscription);
    const survey = last?.shape === shape ? last : { shape, steadyRounds: -1, isWhole: false };
    this.surveys.set(subscription, survey);
    const turn = ++survey.steadyRounds / SURVEY_ROUNDS;
    if (survey.isWhole || !Number.isInteger(turn) || turn < 1 || turn > SURVEYS_MAX) return;
    void this.survey(subscription).then((isWhole) => (survey.isWhole ||= isWhole));
  }

  /** True if every member answered. */
  private async survey(subscription: Subscription): Promise<boolean> {
    const { host, clients } = this.census;
    const members = subscription.roster.names();
    const known = new Set(this.census.names());
    for (const key of this.told.keys()) if (!known.has(JSON.parse(key)[0])) this.told.delete(key);
    const { groups, unanswered } = await listGroups(host, clients[host.subscriptions.indexOf(subscription)]);
    for (const name of members.filter((member) => !unanswered.includes(member))) {
      const types = groups.filter((group) => group.members.includes(name)).map(({ type }) => type);
      this.tellIfNew(name, { event: "interests", types }, subscription);
      void this.census.askStatus(name);
    }
    return unanswered.length === 0;
  }
}
