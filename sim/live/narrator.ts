import { formatDuration } from "../../src/base/duration.js";
import { counted, printable } from "../../src/base/words.js";
import { nameList } from "../report/words.js";
import type { ScenarioDevice } from "../scenario/scenario.js";
import { isOfProgram } from "../../src/view/model/words.js";
import type { ActionEvent, EventOf, Readings, TraceEvent } from "../../src/trace/events.js";

/** Past this many devices, a sensor is shown as a range. */
const READINGS_LISTED_MAX = 10;

/** Tells a run as plain lines, the same on a terminal and in a pipe: each round, its readings, and all that changes. */
export class Narrator {
  private readonly emitted = new Map<string, EventOf<"pulse">>();
  private readonly fences = new Map<string, number>();

  constructor(
    private readonly devices: ScenarioDevice[],
    private readonly print: (line: string) => void,
  ) {}

  observe(event: TraceEvent): void {
    const text = this.textOf(event);
    if (text === undefined) return;
    const within = "subscription" in event && event.subscription ? `[${event.subscription}] ` : "";
    const [first, ...rest] = [text].flat();
    this.print(printable(`${(event.t / 1000).toFixed(3).padStart(9)} s  ${within}${first}`));
    for (const line of rest) this.print(printable(`${" ".repeat(15)}${line}`));
  }

  private textOf(event: TraceEvent): string | string[] | undefined {
    const { device } = event;
    switch (event.event) {
      case "pulse":
        if (device === event.possessor) this.emitted.set(`${event.subscription}\0${device}`, event);
        return undefined;
      case "view":
        return this.roundOf(event);
      case "floor":
        return this.floorOf(event);
      case "boot":
        return event.t > 0 ? `${device} starts` : undefined;
      case "down":
        return `${device} is down`;
      case "action":
        return `>> ${actionText(event)}`;
      case "verdict":
        return `${device} asserted "${event.assertion} ${event.subject}": ${event.outcome}`;
      case "message":
        return `${device} got ${event.type} "${event.body}" from ${event.from}`;
      case "sent":
        return `${device}'s "${event.body}" ${event.outcome === "timeout" ? "timed out" : `reached ${nameList(event.by)}`}`;
      case "output":
        return `${device}'s ${event.name} is ${event.on ? "ON" : "off"}`;
      case "log":
        return `${device}: ${event.level ? `${event.level}: ` : ""}${event.text}`;
      case "panic":
        return `${device} panicked: ${event.reason}`;
      case "violation":
        return isOfProgram(event.text) ? undefined : `BROKEN: ${event.text}`;
      default:
        return undefined;
    }
  }

  /** A round is told once, as its possessor saw it. */
  private roundOf({ device, subscription, round, heard, readings, t }: EventOf<"view">): string[] | undefined {
    const pulse = this.emitted.get(`${subscription}\0${device}`);
    if (pulse?.round !== round) return undefined;
    const { members, state } = pulse;
    const missing = members.filter((member) => !heard.includes(member));
    const marks = this.devices.map(({ name }) => (heard.includes(name) ? "●" : members.includes(name) ? "○" : "·"));
    const ending =
      missing.length > 0 ? `no reply from ${nameList(missing)}` : `receipt in ${Math.round(t - pulse.t)} ms`;
    const replies = `${heard.length} of ${counted(members.length, "reply", "replies")}`;
    const line = `${marks.join("")}  pulse from ${device}: ${replies}, ${ending}${state ? `, state "${state}"` : ""}`;
    return [line, ...this.readingLines(readings)];
  }

  private readingLines(readings: Readings): string[] {
    const bySensor = new Map<string, { device: string; value: number | null; unit?: string }[]>();
    for (const { name: device, units } of this.devices)
      for (const [sensor, value] of Object.entries(Object.hasOwn(readings, device) ? readings[device] : {}))
        bySensor.set(sensor, [...(bySensor.get(sensor) ?? []), { device, value, unit: units?.[sensor] }]);
    return [...bySensor].map(
      ([sensor, all]) => `${sensor}${all[0].unit ? ` (${all[0].unit})` : ""}: ${valuesText(all)}`,
    );
  }

  private floorOf(event: EventOf<"floor">): string | undefined {
    if (!event.held) return `${event.device} no longer holds the floor "${event.name}"`;
    if (this.fences.get(event.name) === event.fence) return undefined;
    this.fences.set(event.name, event.fence);
    return `${event.device} holds the floor "${event.name}", with fence ${event.fence}`;
  }
}

function valuesText(all: { device: string; value: number | null }[]): string {
  const short = (value: number | null): string => (value === null ? "fault" : String(Number(value.toPrecision(4))));
  if (all.length <= READINGS_LISTED_MAX) return all.map(({ device, value }) => `${device} ${short(value)}`).join(", ");
  const values = all.flatMap(({ value }) => value ?? []);
  const faulty = all.filter(({ value }) => value === null).map(({ device }) => device);
  const range = `${short(Math.min(...values))} to ${short(Math.max(...values))} on ${counted(values.length, "device")}`;
  return [values.length > 0 && range, faulty.length > 0 && `fault on ${nameList(faulty)}`].filter(Boolean).join("; ");
}

function actionText({ t: _t, event: _event, verb, device, skipped, ...details }: ActionEvent): string {
  const words = Object.entries(details).flatMap(([key, value]) => {
    if (value === undefined) return [];
    if (key.endsWith("Ms")) return `${key.slice(0, -2)} ${formatDuration(Number(value))}`;
    return `${key} ${typeof value === "object" ? JSON.stringify(value).replaceAll('"', "") : value}`;
  });
  return [device ? `${verb} ${device}` : verb, ...words].join(", ") + (skipped ? ` (skipped: ${skipped})` : "");
}
