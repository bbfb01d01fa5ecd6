import type { Cell, Outcome } from "../model/columns.js";
import { html } from "./dom.js";
import type { Palette } from "./theme.js";

type Look = Outcome | "possessor";

export interface Square {
  x: number;
  y: number;
  width: number;
  height: number;
}

export const OUTCOME_WORDS: Record<Outcome, string> = {
  receipt: "got the pulse, and so did the rest of its roster",
  got: "got the pulse, but no receipt",
  elsewhere: "followed another possessor",
  waiting: "not heard yet",
  missed: "missed the pulse",
  off: "was off",
};

const KEY: [Look, string][] = [
  ["possessor", "pulsed"],
  ["receipt", "receipt"],
  ["got", "no receipt"],
  ["missed", "missed"],
  ["elsewhere", "split off"],
  ["off", "off, or outside"],
];

export function lookOf({ round, index, outcome }: Cell): Look {
  return round.members[index] === round.possessor ? "possessor" : outcome;
}

/** Each look has its own shape, so none rests on colour. */
export function paintCell(pen: CanvasRenderingContext2D, look: Look, square: Square, palette: Palette): void {
  const { x, y, width, height } = square;
  const [centreX, centreY, reach] = [x + width / 2, y + height / 2, Math.min(width, height) / 2 - 1];
  const trace = (...offsets: [number, number][]): void =>
    offsets.forEach(([dx, dy], step) =>
      pen[step === 0 ? "moveTo" : "lineTo"](centreX + dx * reach, centreY + dy * reach),
    );
  const colours = { possessor: palette.pulse, receipt: palette.receipt, got: palette.reply, missed: palette.bad };
  pen.fillStyle = pen.strokeStyle = { elsewhere: palette.reply, waiting: palette.link, off: palette.muted, ...colours }[
    look
  ];
  pen.lineWidth = look === "missed" ? 2 : 1;
  pen.beginPath();
  if (look === "possessor") trace([0, -1.1], [1.1, 0], [0, 1.1], [-1.1, 0]);
  if (look === "receipt") pen.roundRect(x + 1, y + 1, width - 2, height - 2, 2);
  if (look === "got") pen.roundRect(x + 1.5, y + 1.5, width - 3, height - 3, 2);
  if (look === "elsewhere") trace([-1, 1], [1, 1], [1, -1]);
  if (look === "waiting") pen.arc(centreX, centreY, 1.5, 0, 2 * Math.PI);
  if (look === "off") trace([-0.6, 0], [0.6, 0]);
  if (look === "missed") {
    trace([-0.7, -0.7], [0.7, 0.7]);
    trace([0.7, -0.7], [-0.7, 0.7]);
  }
  if (look === "got" || look === "missed" || look === "off") pen.stroke();
  else pen.fill();
}

/** Sizes a canvas for the screen's density, and clears it. */
export function penOf(canvas: HTMLCanvasElement, width: number, height: number): CanvasRenderingContext2D {
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  return pen;
}

export function gridKey(palette: Palette): HTMLElement[] {
  const size = 12;
  return KEY.map(([look, words]) => {
    const canvas = html("canvas");
    canvas.style.width = `${size}px`;
    paintCell(penOf(canvas, size, size), look, { x: 0, y: 0, width: size, height: size }, palette);
    return html("li", {}, canvas, words);
  });
}
