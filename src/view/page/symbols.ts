import type { Role } from "../model/standing.js";
import { html, svg } from "./dom.js";

/** Symbols are drawn at this radius, and scaled. */
export const SYMBOL_RADIUS = 12;

export const CROSS = "M-4-4 4 4M4-4-4 4";

/** Each role has a shape or a sign of its own, so none rests on colour. */
const GLYPHS: Record<Role, string> = {
  possessor: "M-8 1h3.5l2-6 4 10 2-4H8",
  member: "",
  silent: "M0-5v5M0 4.5v.5",
  added: "M-4 0h8M0-4v8",
  outside: "",
  missing: "M-3.5-3a3.5 3.5 0 1 1 5 3q-1.5 .8-1.5 2M0 5.5v.5",
  off: CROSS,
};

const bolt = (): SVGElement[] => [svg("path", { class: "bolt", d: "M-13-25-24-9h7l-3 12 13-17h-7z" })];

export function symbolOf(role: Role, isHolder: boolean, isRunning = false): SVGElement[] {
  const shape =
    role === "possessor"
      ? svg("path", { class: "shape", d: "M0-17 17 0 0 17-17 0Z" })
      : svg("circle", { class: "shape", r: SYMBOL_RADIUS });
  const floor = [
    svg("circle", { class: "floor-ring", r: 16 }),
    svg("path", { class: "flag", d: "M12-11v-16l12 5-12 5" }),
  ];
  return [
    ...(isHolder ? floor : []),
    shape,
    svg("path", { class: "glyph", d: GLYPHS[role] }),
    ...(isRunning ? bolt() : []),
  ];
}

export function graphKey(): HTMLElement[] {
  const item = (words: string, role: string, radius: number, ...parts: SVGElement[]): HTMLElement => {
    const viewBox = `${-radius} ${-radius} ${2 * radius} ${2 * radius}`;
    return html(
      "li",
      {},
      svg("svg", { class: role, viewBox, width: 16, height: 16, "aria-hidden": "true" }, ...parts),
      words,
    );
  };
  return [
    item("possessor", "possessor", 17, ...symbolOf("possessor", false)),
    item("floor holder", "member", 25, ...symbolOf("member", true)),
    item("output on", "member", 25, ...symbolOf("member", false, true)),
    item("silent", "silent", 15, ...symbolOf("silent", false)),
    item("outside", "outside", 15, ...symbolOf("outside", false)),
    item("missing", "missing", 15, ...symbolOf("missing", false)),
    item("off", "off", 15, ...symbolOf("off", false)),
    item("pulse", "", 8, svg("circle", { class: "pulse-dot", r: 4 })),
    item("reply", "", 8, svg("circle", { class: "reply-dot", r: 4 })),
  ];
}
