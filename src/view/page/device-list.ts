import { describeMember, type Member } from "../model/standing.js";
import { byId, clamp, fill, html, setAttributes, svg } from "./dom.js";
import type { Scene } from "./scene.js";
import { symbolOf } from "./symbols.js";

const KEY_STEPS: Record<string, number> = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

/** Every device in full words, for which a crowded graph has no room. It is one stop for the Tab key. */
export class DeviceList {
  private readonly list = byId("devices");

  constructor(private readonly onPick: (device: string) => void) {
    this.list.addEventListener("keydown", (event) => {
      if (!Object.hasOwn(KEY_STEPS, event.key)) return;
      event.preventDefault();
      const buttons = [...this.list.querySelectorAll("button")];
      const index = buttons.indexOf(event.target as HTMLButtonElement) + KEY_STEPS[event.key];
      buttons[clamp(index, 0, buttons.length - 1)].focus();
    });
  }

  draw({ members, selected }: Scene): void {
    const names = members.map(({ name }) => name);
    fill(this.list, names, () => names.map((name) => this.rowOf(name)));
    this.list.querySelectorAll("button").forEach((button, index) => {
      const member = members[index];
      const { name, role, floors, outputsOn, faults } = member;
      setAttributes(button, {
        "aria-pressed": String(name === selected),
        tabindex: name === (selected ?? names[0]) ? 0 : -1,
      });
      fill(button, [role, floors, outputsOn, faults.length, describeMember(member)], () => partsOf(member));
    });
  }

  private rowOf(name: string): HTMLElement {
    const button = html("button", { type: "button" });
    button.addEventListener("click", () => this.onPick(name));
    return html("li", {}, button);
  }
}

function partsOf(member: Member): Element[] {
  const { name, role, floors, outputsOn, faults } = member;
  const box = { class: role, viewBox: "-17 -17 34 34", width: 22, height: 22, "aria-hidden": "true" };
  const fault = faults.length > 0 ? [html("span", { class: "bad sign" }, " ✕ has had errors")] : [];
  return [
    svg("svg", box, ...symbolOf(role, floors.length > 0, outputsOn.length > 0)),
    html("span", {}, html("b", {}, name), ...fault),
    html("span", { class: "doing" }, describeMember(member).join(", ")),
  ];
}
