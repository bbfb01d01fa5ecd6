import { counted } from "../../base/words.js";
import { type Column, isOver, reachedBy } from "../model/columns.js";
import { isThere } from "../model/standing.js";
import { formatTime, listNames } from "../model/words.js";
import { gridKey, lookOf, OUTCOME_WORDS, paintCell, penOf, type Square } from "./cells.js";
import { byId, clamp, fill, setText } from "./dom.js";
import type { Scene } from "./scene.js";

const ROW_HEIGHT_MIN = 14;
const ROW_HEIGHT_MAX = 44;
const CELL_HEIGHT_MAX = 24;
const COLUMN_WIDTH_MAX = 13;
const AXIS_HEIGHT = 18;
const TIME_LABEL_SPACING = 90;

const KEY_MOVES: Record<string, [number, number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  Home: [0, -Infinity],
  End: [0, Infinity],
};

/** Members against rounds. It is a canvas because 64 members make thousands of cells. */
export class Grid {
  private readonly canvas = byId<HTMLCanvasElement>("grid");
  private scene: Scene | undefined;
  private columns: Column[] = [];
  private left = 0;
  private rowHeight = ROW_HEIGHT_MIN;
  private columnWidth = COLUMN_WIDTH_MAX;
  /** The cell that is read out. It is tied to its round's time, and so moves with it. */
  private cursor: { name: string; atMs: number } | undefined;

  constructor(onSelect: (device: string) => void) {
    const { canvas } = this;
    const point = ({ offsetX, offsetY }: MouseEvent): void =>
      this.moveTo(Math.floor(offsetY / this.rowHeight), Math.floor((offsetX - this.left) / this.columnWidth));
    canvas.addEventListener("pointermove", point);
    canvas.addEventListener("click", (event) => {
      point(event);
      if (this.cursor) onSelect(this.cursor.name);
    });
    for (const eventName of ["pointerleave", "blur"]) canvas.addEventListener(eventName, () => this.show(undefined));
    canvas.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && this.cursor) onSelect(this.cursor.name);
      if (!Object.hasOwn(KEY_MOVES, event.key)) return;
      event.preventDefault();
      const [rows, columns] = KEY_MOVES[event.key];
      const at = this.cursorPlace();
      if (at) this.moveTo(at.row + rows, at.column + columns);
      else this.moveTo(0, Infinity);
      setText(byId("announcer"), byId("grid-detail").textContent ?? "");
    });
  }

  draw(scene: Scene): void {
    const { members, palette } = (this.scene = scene);
    byId("grid-box").style.setProperty("--needed-height", `${members.length * ROW_HEIGHT_MIN + AXIS_HEIGHT}px`);
    fill(byId("grid-key"), palette, gridKey);
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const pen = penOf(this.canvas, width, height);
    this.rowHeight = clamp(Math.floor((height - AXIS_HEIGHT) / members.length), ROW_HEIGHT_MIN, ROW_HEIGHT_MAX);
    this.columnWidth = Math.min(this.rowHeight, COLUMN_WIDTH_MAX);
    pen.font = `${Math.min(12, this.rowHeight - 1)}px ${palette.font}`;
    pen.textBaseline = "middle";
    const labels = members.map(({ name }) => name);
    this.left = Math.ceil(Math.max(0, ...labels.map((label) => pen.measureText(label).width))) + 10;
    this.columns = scene.columns.slice(-Math.max(1, Math.floor((width - this.left) / this.columnWidth)));
    labels.forEach((label, row) => this.paintRow(pen, scene, row, label));
    this.paintAxis(pen, scene);
    this.paintCursor(pen, scene);
  }

  private squareOf(row: number, column: number): Square {
    const height = Math.min(this.rowHeight, CELL_HEIGHT_MAX);
    const y = row * this.rowHeight + Math.floor((this.rowHeight - height) / 2);
    return { x: this.left + column * this.columnWidth, y, width: this.columnWidth, height };
  }

  private paintRow(pen: CanvasRenderingContext2D, scene: Scene, row: number, label: string): void {
    const { members, palette, selected } = scene;
    const { name } = members[row];
    if (name === selected) {
      pen.fillStyle = palette.focus;
      pen.globalAlpha = 0.18;
      pen.fillRect(0, row * this.rowHeight, this.canvas.clientWidth, this.rowHeight);
      pen.globalAlpha = 1;
    }
    pen.fillStyle = isThere(members[row]) ? palette.text : palette.muted;
    pen.textAlign = "right";
    pen.fillText(label, this.left - 7, (row + 0.5) * this.rowHeight + 0.5);
    this.columns.forEach(({ cells }, column) => {
      const cell = cells.get(name);
      // In a split, its own side's round of this beat may be yet to come.
      const absence = column === this.columns.length - 1 && isThere(members[row]) ? "waiting" : "off";
      paintCell(pen, cell ? lookOf(cell) : absence, this.squareOf(row, column), palette);
    });
  }

  private paintAxis(pen: CanvasRenderingContext2D, { members, palette }: Scene): void {
    const top = members.length * this.rowHeight;
    pen.font = `11px ${palette.font}`;
    pen.fillStyle = palette.muted;
    pen.textAlign = "left";
    const every = Math.ceil(TIME_LABEL_SPACING / this.columnWidth);
    for (let column = 0; column < this.columns.length; column += every) {
      const label = formatTime(this.columns[column].atMs);
      const x = this.squareOf(0, column).x + Math.floor(this.columnWidth / 2);
      if (x + 4 + pen.measureText(label).width > this.canvas.clientWidth) break;
      pen.fillRect(x, top + 2, 1, 12);
      pen.fillText(label, x + 4, top + 11);
    }
  }

  private paintCursor(pen: CanvasRenderingContext2D, scene: Scene): void {
    const { members, palette } = scene;
    const at = this.cursorPlace();
    if (!at) return setText(byId("grid-detail"), this.overview(scene));
    const { x, y, width, height } = this.squareOf(at.row, at.column);
    Object.assign(pen, { strokeStyle: palette.text, lineWidth: 2 }).strokeRect(x, y, width, height);
    const { name } = members[at.row];
    const { atMs, cells } = this.columns[at.column];
    const cell = cells.get(name);
    const words = cell ? `${OUTCOME_WORDS[cell.outcome]} (from ${cell.round.possessor})` : "not in the roster";
    setText(byId("grid-detail"), `${name} at ${formatTime(atMs, 1)}: ${words}`);
  }

  /** A round that is still under way has not failed. */
  private overview({ expected, sides, nowMs }: Scene): string {
    const over = this.columns.filter(({ lead }) => lead.hasReceipt || isOver(lead, nowMs));
    if (over.length === 0) return "No round has ended yet.";
    if (sides.length > 1)
      return `No pulse reaches all: ${counted(sides.length, "possessor")} each reach their own side.`;
    const unreachedBy = ({ lead }: Column): string[] => {
      const reached = new Set(reachedBy(lead));
      return expected.filter((name) => !reached.has(name));
    };
    const unreached = unreachedBy(over[over.length - 1]);
    if (unreached.length > 0) return `The last pulse did not reach ${listNames(unreached)}.`;
    const complete = over.filter((column) => unreachedBy(column).length === 0).length;
    return `${complete} of the last ${counted(over.length, "pulse")} reached everyone.`;
  }

  private cursorPlace(): { row: number; column: number } | undefined {
    const row = this.scene?.members.findIndex(({ name }) => name === this.cursor?.name) ?? -1;
    const column = this.columns.findIndex(({ atMs }) => atMs === this.cursor?.atMs);
    return row >= 0 && column >= 0 ? { row, column } : undefined;
  }

  private moveTo(row: number, column: number): void {
    const members = this.scene?.members ?? [];
    const member = members[clamp(row, 0, members.length - 1)];
    const beat = this.columns[clamp(column, 0, this.columns.length - 1)];
    if (member && beat) this.show({ name: member.name, atMs: beat.atMs });
  }

  private show(cursor: Grid["cursor"]): void {
    this.cursor = cursor;
    if (this.scene) this.draw(this.scene);
  }
}
