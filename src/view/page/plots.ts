import uPlot from "uplot";
import { counted } from "../../base/words.js";
import { type SensorSeries, seriesOf } from "../model/series.js";
import { unitOf } from "../model/standing.js";
import { formatReading, formatTime, sensorLabel } from "../model/words.js";
import { byId, fill, html, setText, svg } from "./dom.js";
import type { Scene } from "./scene.js";

const PLOT_HEIGHT = 140;

/** Up to this many lines are told apart, by dash as well as colour. More form a band behind the picked device. */
const DASHES = [[], [7, 3], [2, 3], [10, 3, 2, 3], [14, 4], [4, 4], [1, 2], [6, 2, 2, 2, 2, 2]];

const TIME_STEPS_MS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 21600, 86400].map((step) => step * 1000);

interface Style {
  stroke: string;
  dash: number[];
  width: number;
  isNamed: boolean;
}

/** One plot for each sensor name, with a line for each device. */
export class Plots {
  private readonly plots = new Map<string, Plot>();

  draw(scene: Scene): void {
    const all = seriesOf(scene.columns);
    const sensors = all.map(({ sensor }) => sensor);
    for (const [sensor, plot] of this.plots) {
      if (sensors.includes(sensor)) continue;
      plot.destroy();
      this.plots.delete(sensor);
    }
    for (const sensor of sensors) if (!this.plots.has(sensor)) this.plots.set(sensor, new Plot());
    fill(byId("plots"), sensors, () => sensors.flatMap((sensor) => this.plots.get(sensor)?.element ?? []));
    for (const series of all) this.plots.get(series.sensor)?.draw(series, scene);
  }
}

class Plot {
  private readonly heading = html("h3");
  private readonly holder = html("div", { "aria-hidden": "true" });
  private readonly legend = html("ul", { class: "key" });
  readonly element = html("div", { class: "plot" }, this.heading, this.holder, this.legend);
  private chart: uPlot | undefined;
  private chartKey = "";
  private dataKey = "";
  private drawLegend = (): void => {};

  draw(series: SensorSeries, scene: Scene): void {
    const { sensor, timesMs } = series;
    const isBand = series.lines.length > DASHES.length;
    // The last line is drawn on top.
    const rank = (device: string): number => Number(isBand && device === scene.selected);
    const lines = series.lines.toSorted((a, b) => rank(a.device) - rank(b.device));
    const styles = lines.map(({ device }, index) => styleOf(device, index, isBand, scene));
    const units = lines.map(({ device }) => unitOf(scene.picture, device, sensor));
    const unitNames = [...new Set(units)].filter(Boolean).join(", ");
    setText(this.heading, sensorLabel(sensor) + (unitNames ? ` (${unitNames})` : ""));

    this.drawLegend = () => {
      const slot = this.chart?.cursor.idx ?? timesMs.length - 1;
      const items = lines.map(({ device, values }, index) => ({
        device,
        value: values[slot] ?? null,
        ...styles[index],
      }));
      fill(this.legend, items, () => legendOf(items));
    };
    const data: uPlot.AlignedData = [timesMs, ...lines.map(({ values }) => values)];
    const width = this.element.clientWidth;
    const chartKey = JSON.stringify([width, styles, scene.palette]);
    const dataKey = JSON.stringify(data);
    if (chartKey !== this.chartKey) {
      this.destroy();
      this.chart = new uPlot(
        optionsOf(width, styles, scene, () => this.drawLegend()),
        data,
        this.holder,
      );
    } else if (dataKey !== this.dataKey) {
      this.chart?.setData(data);
    }
    Object.assign(this, { chartKey, dataKey });
    this.drawLegend();
  }

  destroy(): void {
    this.chart?.destroy();
  }
}

function styleOf(device: string, index: number, isBand: boolean, { selected, palette, members }: Scene): Style {
  const isSelected = device === selected;
  if (isBand) {
    return {
      stroke: isSelected ? palette.pulse : palette.reply,
      dash: [],
      width: isSelected ? 2.5 : 1,
      isNamed: isSelected,
    };
  }
  // In a small fleet a device looks the same in every plot.
  const look = members.length <= DASHES.length ? members.findIndex(({ name }) => name === device) : index;
  return { stroke: palette.series[look], dash: DASHES[look], width: isSelected ? 3 : 1.5, isNamed: true };
}

function legendOf(items: (Style & { device: string; value: number | null })[]): HTMLElement[] {
  const named = items.filter(({ isNamed }) => isNamed);
  const entries = named.map(({ device, value, stroke, dash }) => {
    const sample = svg("path", { d: "M0 4h18", stroke, "stroke-width": 2, "stroke-dasharray": dash.join(" ") });
    const reading = html("b", {}, value === null ? "none" : formatReading(value));
    return html("li", {}, svg("svg", { width: 18, height: 8, "aria-hidden": "true" }, sample), device, reading);
  });
  if (named.length === items.length) return entries;
  const values = items.flatMap(({ value }) => value ?? []);
  const range =
    values.length > 0 ? `: ${formatReading(Math.min(...values))} to ${formatReading(Math.max(...values))}` : "";
  return [html("li", {}, `${values.length} of ${counted(items.length, "device")}${range}`), ...entries];
}

function optionsOf(width: number, styles: Style[], { palette }: Scene, onCursor: () => void): uPlot.Options {
  const axis = { stroke: palette.muted, font: `11px ${palette.font}`, ticks: { show: false }, gap: 4 };
  return {
    width,
    height: PLOT_HEIGHT,
    padding: [8, 16, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
    hooks: { setCursor: [onCursor] },
    scales: { x: { time: false } },
    axes: [
      {
        ...axis,
        size: 20,
        space: 70,
        incrs: TIME_STEPS_MS,
        grid: { show: false },
        values: (_, ticks) => ticks.map((ms) => formatTime(ms)),
      },
      { ...axis, size: 42, space: 24, grid: { stroke: palette.border, width: 1 } },
    ],
    series: [
      {},
      ...styles.map(({ stroke, dash, width }) => ({
        stroke,
        width,
        dash: dash.map((length) => length * devicePixelRatio),
        points: { show: false, size: 3, fill: stroke, filter: lonePoints },
      })),
    ],
  };
}

/** A reading between two gaps has no line to lie on. */
function lonePoints(chart: uPlot, series: number): number[] {
  const values = chart.data[series];
  const has = (slot: number): boolean => typeof values[slot] === "number";
  return [...values.keys()].filter((slot) => has(slot) && !has(slot - 1) && !has(slot + 1));
}
