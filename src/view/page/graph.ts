import { isCut } from "../model/cuts.js";
import type { Round } from "../model/picture.js";
import { describeMember, type Member } from "../model/standing.js";
import { byId, clamp, fill, setAttributes, setText, svg, wrap } from "./dom.js";
import { place, type Point } from "./placement.js";
import type { Scene } from "./scene.js";
import { CROSS, graphKey, SYMBOL_RADIUS, symbolOf } from "./symbols.js";
import { hopsOf, linksOf, type Pair, pairKey } from "./topology.js";
import { type Wave, waveShapes } from "./wave.js";

/** With less room than this for each device, symbols shrink and only the possessor keeps its caption. */
const ROOMY_SPACING = 84;
const LETTER_WIDTH = 6.5;
/** Room for a finger. */
const SPACING_MIN = 50;
/** Of the room that each device would have if they lay in a perfect grid. */
const PACKING = 0.74;
/** A page that is being laid out, or is hidden, may have no width. */
const WIDTH_MIN = 240;
/** More devices than this get the page's whole width. */
const CROWD = 24;
const LINE_HEIGHT = 12;
/** Of a label's line: where there is room, and what the graph grows to make room for. */
const LINE_LETTERS = { roomy: 20, crowded: 10 };

const KEY_STEPS: Record<string, number> = {
  ArrowRight: 1,
  ArrowDown: 1,
  ArrowLeft: -1,
  ArrowUp: -1,
  Home: -Infinity,
  End: Infinity,
};

/** The fleet as devices and links, with the pulse running over them. */
export class Graph {
  private readonly root = byId<SVGElement>("graph");
  private readonly linkLayer = this.root.appendChild(svg("g", { "aria-hidden": "true" }));
  private readonly waveLayer = this.root.appendChild(svg("g", { "aria-hidden": "true" }));
  private readonly nodeLayer = this.root.appendChild(svg("g"));
  private readonly prefersStill = matchMedia("(prefers-reduced-motion: reduce)");
  private readonly nodes = new Map<string, SVGElement>();
  private points = new Map<string, Point>();
  private placementKey = "";
  private spacing = ROOMY_SPACING;
  private waves: Wave[] = [];
  private animatedAtMs = NaN;

  constructor(private readonly onSelect: (device: string) => void) {
    byId("graph-key").append(...graphKey());
  }

  private get radius(): number {
    return clamp(this.spacing / 6, 9, 15);
  }

  draw(scene: Scene): void {
    const links = linksOf(scene);
    document.body.classList.toggle("crowd", scene.members.length > CROWD);
    const longest = Math.min(LINE_LETTERS.crowded, Math.max(0, ...scene.members.map(({ name }) => name.length)));
    const area = scene.members.length * (Math.max(SPACING_MIN, (longest + 1) * LETTER_WIDTH) / PACKING) ** 2;
    byId("graph-box").style.setProperty(
      "--needed-height",
      `${Math.round(area / Math.max(WIDTH_MIN, this.root.clientWidth))}px`,
    );
    this.waves = scene.reigns.map((round) => ({ round, hops: hopsOf(round, links) }));
    this.animatedAtMs = NaN;
    this.arrange(scene, links);
    this.drawLinks(scene, links);
    this.drawNodes(scene);
    const member = scene.members.find(({ name }) => name === scene.selected);
    setText(byId("graph-detail"), member ? labelOf(member) : "");
  }

  animate(nowMs: number): void {
    if (nowMs === this.animatedAtMs) return;
    this.animatedAtMs = nowMs;
    const waves = this.prefersStill.matches ? [] : this.waves;
    const shapes = waves.flatMap((wave) => waveShapes(wave, this.points, nowMs, this.radius));
    if (shapes.length > 0 || this.waveLayer.hasChildNodes()) this.waveLayer.replaceChildren(...shapes);
  }

  /** Devices stay where they are while the fleet's shape does, whichever way each pulse goes. */
  private arrange(scene: Scene, links: Pair[]): void {
    const { width, height } = this.root.getBoundingClientRect();
    const names = scene.members.map(({ name }) => name);
    const settled = links.length > 0 ? [] : settledRounds(scene);
    const reigns = settled.map(({ possessor, members }) => [possessor, members.length]);
    const key = JSON.stringify([width, height, names, links, reigns]);
    if (key === this.placementKey || names.length === 0) return;
    this.placementKey = key;
    const shape = [...links, ...settled.flatMap((round) => hopsOf(round, []).map(({ from, to }): Pair => [from, to]))];
    this.spacing = Math.min(PACKING * Math.sqrt((width * height) / names.length), 1.4 * ROOMY_SPACING);
    const isRoomy = this.spacing >= ROOMY_SPACING;
    const widestLabel = LETTER_WIDTH * (LINE_LETTERS.roomy + 1);
    const [left, top, bottom] = isRoomy ? [widestLabel / 2, 38, 62] : [Math.max(30, this.spacing / 2), 26, 48];
    const box = { left, top, width: width - 2 * left, height: height - top - bottom };
    const known = shape.filter((pair) => pair.every((name) => names.includes(name)));
    this.points = place(names, known, box, this.spacing);
    this.root.classList.toggle("crowded", !isRoomy);
  }

  private drawLinks({ picture }: Scene, links: Pair[]): void {
    const kinds = new Map<string, [Pair, string]>();
    const set = (pair: Pair, kind: string): unknown => kinds.set(pairKey(...pair), [pair, kind]);
    for (const link of links) set(link, "");
    for (const { hops } of this.waves)
      for (const hop of hops) set([hop.from, hop.to], hop.isGuessed ? "used guessed" : "used");
    for (const link of [...links, ...picture.cuts]) if (isCut(picture, ...link)) set(link, "cut");
    fill(this.linkLayer, [this.placementKey, ...kinds.values()], () =>
      [...kinds.values()].flatMap(([pair, kind]) => {
        const [a, b] = pair.map((name) => this.points.get(name));
        if (!a || !b) return [];
        const line = svg("line", { class: `link ${kind}`, x1: a.x, y1: a.y, x2: b.x, y2: b.y });
        const transform = `translate(${(a.x + b.x) / 2} ${(a.y + b.y) / 2})`;
        return kind === "cut" ? [line, svg("path", { class: "cut-sign", d: CROSS, transform })] : [line];
      }),
    );
  }

  private drawNodes({ members, selected }: Scene): void {
    const names = members.map(({ name }) => name);
    for (const name of this.nodes.keys()) if (!names.includes(name)) this.nodes.delete(name);
    for (const name of names) if (!this.nodes.has(name)) this.nodes.set(name, this.createNode(name));
    fill(this.nodeLayer, names, () => names.flatMap((name) => this.nodes.get(name) ?? []));
    const tabStop = names.find((name) => name === selected) ?? names[0];
    for (const member of members) {
      const [node, point] = [this.nodes.get(member.name), this.points.get(member.name)];
      if (!node || !point) continue;
      setAttributes(node, {
        class: `node ${member.role}${member.floors.length > 0 ? " holder" : ""}`,
        transform: `translate(${point.x} ${point.y})`,
        tabindex: member.name === tabStop ? 0 : -1,
        "aria-selected": String(member.name === selected),
        "aria-label": labelOf(member),
      });
      const captions = captionsOf(member, this.spacing >= ROOMY_SPACING);
      fill(node, [member.role, member.floors, member.outputsOn, captions, this.spacing], () =>
        this.nodeParts(member, captions),
      );
    }
  }

  private nodeParts({ name, role, floors, outputsOn }: Member, captions: string[]): SVGElement[] {
    const { radius } = this;
    const lettersMax = Math.max(LINE_LETTERS.crowded, Math.floor(this.spacing / LETTER_WIDTH));
    const top = radius * 1.4 + (floors.length > 0 ? 14 : 11);
    const lines = [
      ...wrap(name, lettersMax).map((words) => ({ words, kind: "name" })),
      ...captions.flatMap((caption) =>
        wrap(caption, LINE_LETTERS.roomy + 2).map((words) => ({ words, kind: "caption" })),
      ),
    ];
    const symbol = symbolOf(role, floors.length > 0, outputsOn.length > 0);
    return [
      svg("title", {}, name),
      svg("circle", { class: "selection", r: Math.max(radius * 1.4 + 4, 22) }),
      svg("g", { transform: `scale(${radius / SYMBOL_RADIUS})` }, ...symbol),
      ...lines.map(({ words, kind }, line) => svg("text", { class: kind, y: top + LINE_HEIGHT * line }, words)),
    ];
  }

  private createNode(name: string): SVGElement {
    const node = svg("g", { role: "option" });
    node.addEventListener("focus", () => this.onSelect(name));
    // On the press: a redraw may replace the shapes under the pointer before the release.
    node.addEventListener("pointerdown", () => this.onSelect(name));
    node.addEventListener("keydown", (event) => {
      if (!Object.hasOwn(KEY_STEPS, event.key)) return;
      event.preventDefault();
      const all = [...this.nodeLayer.children] as SVGElement[];
      all[clamp(all.indexOf(node) + KEY_STEPS[event.key], 0, all.length - 1)].focus();
    });
    return node;
  }
}

/** Each side's last complete round. While a side has had none, the last of any. */
function settledRounds({ sides, columns }: Scene): Round[] {
  const own = sides.flatMap(({ possessor }) => {
    const rounds = columns.flatMap(({ cells }) => cells.get(possessor)?.round ?? []);
    return rounds.findLast((round) => round.possessor === possessor && round.hasReceipt) ?? [];
  });
  return own.length > 0 ? own : [columns.findLast(({ lead }) => lead.hasReceipt)?.lead ?? []].flat();
}

function labelOf(member: Member): string {
  return `${member.name}: ${describeMember(member).join(", ")}`;
}

function captionsOf({ role, floors, outputsOn }: Member, isRoomy: boolean): string[] {
  if (!isRoomy) return role === "possessor" ? [role] : [];
  const doing = [...floors.map((floor) => `floor: ${floor}`), ...outputsOn.map((output) => `${output} on`)];
  return [role === "member" ? "" : role, doing.join(", ")].filter(Boolean);
}
