import { Judge, type OutcomeResult, type Violation } from "./checks/judge.js";
import type { DeviceSpec, Engine, EngineFactory, EngineName } from "./engine.js";
import { Tally } from "./report/tally.js";
import { TraceWriter } from "../src/trace/writer.js";
import type { Scenario, ScenarioDevice } from "./scenario/scenario.js";
import { loadChip } from "./sensors/own-chips.js";
import type { TraceEvent } from "../src/trace/events.js";
import { deviceSpecs, World } from "./world/world.js";

export interface SimulationOptions {
  /** Default: `vm`. */
  engine?: EngineName;
  /** These three replace the scenario's own. */
  seed?: number;
  durationMs?: number;
  cpu?: number;
  /** The file to write the trace to. */
  trace?: string;
  /** Told of each program that is not in the cache, before it is compiled. */
  onBuild?(title: string): void;
  /** Must not throw. */
  onEvent?(event: TraceEvent): void;
}

export interface Result {
  scenario: Scenario;
  engine: EngineName;
  endMs: number;
  wallMs: number;
  /** Broken guarantees and then outcomes, each earliest first. None means that the run passed. */
  violations: Violation[];
  outcomes: OutcomeResult[];
  tally: Tally;
}

/** Tasks between two looks at the real clock. */
const TASKS_BETWEEN_LOOKS = 500;

/** Loaded on demand, so that a run on `node` needs no compiler. */
const ENGINES: Record<EngineName, () => Promise<EngineFactory>> = {
  node: async () => (await import("./node/engine.js")).createNodeEngine,
  vm: async () => (await import("./vm/engine.js")).createVmEngine,
};

/** A project's programs and the real links are DeviceScript, so `node` runs its devices without them. */
function withoutFirmware(scenario: Scenario): Scenario {
  const link = { type: "direct" } as const;
  return { ...scenario, devices: scenario.devices.map((device) => ({ ...device, link, project: undefined })) };
}

async function withModels(device: ScenarioDevice): Promise<ScenarioDevice> {
  return device.chips ? { ...device, chips: await Promise.all(device.chips.map(loadChip)) } : device;
}

/** One run: a world, with a judge and a trace that see all that happens in it. Its owner moves the clock. */
export class Simulation {
  readonly world: World;
  readonly judge: Judge;
  private readonly tally = new Tally();
  private readonly writer: TraceWriter | undefined;
  private readonly startedAtMs = performance.now();

  static async start(written: Scenario, options: SimulationOptions): Promise<Simulation> {
    const { engine = "vm", seed = written.seed, durationMs = written.durationMs, cpu = written.cpu } = options;
    const scenario = { ...(engine === "node" ? withoutFirmware(written) : written), seed, durationMs, cpu };
    scenario.devices = await Promise.all(scenario.devices.map(withModels));
    const specs = deviceSpecs(scenario);
    const createEngine = await ENGINES[engine]();
    return new Simulation(scenario, specs, await createEngine(specs, options.onBuild), { ...options, engine });
  }

  private constructor(
    readonly scenario: Scenario,
    specs: DeviceSpec[],
    engine: Engine,
    private readonly options: SimulationOptions & { engine: EngineName },
  ) {
    this.writer = options.trace === undefined ? undefined : new TraceWriter(options.trace);
    this.world = new World(scenario, specs, engine, {
      event: (event) => {
        this.record(event);
        this.judge.observe(event);
      },
      overhear: (device, datagram) => this.judge.overhear(device, datagram),
    });
    const { timeline, boards, site } = this.world;
    const ground = {
      isRunning: (place: number) => boards[place].isRunning,
      linkOf: (from: number, to: number) => site.linkOf(from, to),
    };
    this.judge = new Judge(scenario, ground, ({ check, atMs, text }) => {
      const t = timeline.nowMs;
      this.record({ t, device: null, event: "violation", text: `${check}: ${text}`, ...(atMs < t && { at: atMs }) });
    });
    timeline.every(this.judge.conditions.intervalMs, () => this.judge.tick(timeline.nowMs));
  }

  /** Runs towards `untilMs` for about `sliceMs` of real time, and says whether it got there. */
  async advance(untilMs: number, sliceMs: number): Promise<boolean> {
    const stopAtMs = performance.now() + sliceMs;
    let hasArrived = false;
    do hasArrived = await this.world.timeline.runUntil(untilMs, TASKS_BETWEEN_LOOKS);
    while (!hasArrived && performance.now() < stopAtMs);
    this.writer?.flush();
    return hasArrived;
  }

  result(): Result {
    const { scenario, judge, tally } = this;
    const endMs = this.world.timeline.nowMs;
    const outcomes = judge.end(endMs);
    this.writer?.flush();
    // A broken guarantee is often why an outcome is broken.
    const rankOf = ({ check }: Violation): number => Number(outcomes.some(({ text }) => text === check));
    const violations = [...judge.violations].sort((a, b) => rankOf(a) - rankOf(b) || a.atMs - b.atMs);
    const wallMs = performance.now() - this.startedAtMs;
    return { scenario, engine: this.options.engine, endMs, wallMs, violations, outcomes, tally };
  }

  close(): void {
    this.writer?.close();
    for (const board of this.world.machines) board.discard();
  }

  private record(event: TraceEvent): void {
    this.writer?.write(event);
    this.tally.observe(event);
    this.options.onEvent?.(event);
  }
}
