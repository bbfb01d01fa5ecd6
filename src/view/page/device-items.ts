import type { Action, Facts, Setting } from "../feed.js";
import { isThere, type Member } from "../model/standing.js";
import { formatReading } from "../model/words.js";
import type { Asker } from "./asker.js";
import { byId, fill, html, setText } from "./dom.js";

type Field = HTMLInputElement | HTMLSelectElement;

/** A device's readings, outputs, settings and buttons. Values change in place, so that typing is never disturbed. */
export class DeviceItems {
  private readonly root = byId("device-items");

  constructor(private readonly asker: Asker) {}

  draw(member: Member, facts: Facts | null, isSimulated: boolean): void {
    const { name: device, readings, outputsOn } = member;
    const { settings = [], buttons = [] } = facts ?? {};
    const settable = isSimulated ? (facts?.sensors ?? []) : [];
    const sensors = [...new Set([...(facts?.sensors ?? []), ...readings.map(({ sensor }) => sensor)])];
    const outputs = [...new Set([...(facts?.outputs ?? []), ...outputsOn])];
    const shapes = settings.map((setting) => ({ ...setting, value: null }));
    fill(this.root, [device, sensors, settable, outputs, shapes, buttons], () => [
      ...section(
        "Readings",
        sensors.map((name) => this.sensorRow(device, name, settable.includes(name))),
      ),
      ...section(
        "Outputs",
        outputs.map((name) => row(name)),
      ),
      ...section(
        "Settings",
        settings.map((setting) => this.settingRow(device, setting)),
      ),
      ...section("Buttons", buttons.length > 0 ? [this.buttonRow(device, buttons)] : []),
    ]);
    const isKnown = isThere(member) || facts?.isPresent === undefined;
    const values = [
      ...sensors.map((name) => {
        const reading = readings.find(({ sensor }) => sensor === name);
        return reading ? formatReading(reading.value, reading.unit) : "–";
      }),
      ...outputs.map((name) => (!isKnown ? "–" : outputsOn.includes(name) ? "on" : "off")),
      ...settings.map(settingText),
    ];
    this.root.querySelectorAll("output").forEach((output, index) => {
      setText(output, values[index]);
      output.classList.toggle("on", values[index] === "on");
    });
  }

  private sensorRow(device: string, name: string, isSettable: boolean): HTMLElement {
    if (!isSettable) return row(name);
    const field = html("input", {
      placeholder: "value",
      title: "A number, or fail",
      "aria-label": `What ${name} senses`,
    });
    return this.editable(name, field, (value) => ({ verb: "sensor", device, name, value }));
  }

  private settingRow(device: string, { name, type, choices, min, max }: Setting): HTMLElement {
    const options = type === "boolean" ? ["on", "off"] : choices;
    const range = min !== undefined && max !== undefined ? `${min} to ${max}` : "number";
    const field = options
      ? html("select", {}, new Option("choose", ""), ...options.map((option) => new Option(option, option)))
      : html("input", { placeholder: range });
    field.ariaLabel = `New value of ${name}`;
    return this.editable(name, field, (value) => ({ verb: "set", device, name, value }));
  }

  private editable(name: string, field: Field, actionOf: (value: string) => Action): HTMLElement {
    Object.assign(field, { required: true, autocomplete: "off" });
    const form = row(name, field, html("button", { "aria-label": `Set ${name}` }, "Set"));
    this.asker.on(form, "submit", () => {
      const action = actionOf(field.value);
      field.value = "";
      return action;
    });
    return form;
  }

  private buttonRow(device: string, names: string[]): HTMLElement {
    const buttons = names.map((name) => {
      const button = html("button", { type: "button", "aria-label": `Press ${name}` }, name);
      this.asker.on(button, "click", () => ({ verb: "press", device, name }));
      return button;
    });
    return html("div", { class: "buttons" }, ...buttons);
  }
}

function section(heading: string, rows: HTMLElement[]): HTMLElement[] {
  return rows.length > 0 ? [html("h3", {}, heading), ...rows] : [];
}

function row(name: string, ...controls: HTMLElement[]): HTMLElement {
  const value = html("output", { "aria-label": name, "aria-live": "off" });
  return html("form", {}, html("span", { class: "name" }, name), value, ...controls);
}

function settingText({ value, unit = "" }: Setting): string {
  if (value === null) return "–";
  return typeof value === "boolean" ? (value ? "on" : "off") : `${value} ${unit}`.trim();
}
