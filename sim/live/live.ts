import { setTimeout } from "node:timers/promises";
import type { Action as PageAction, LiveSource } from "../../src/view/feed.js";
import { type LiveView, serveView } from "../../src/view/serve.js";
import type { LinkSettings, Scenario } from "../scenario/scenario.js";
import { type Result, Simulation, type SimulationOptions } from "../simulation.js";
import { actionOf } from "./actions.js";
import { endingOf } from "./ending.js";
import { FactsTeller } from "./facts.js";

const DEFAULT_PORT = 7410;
/** How often the virtual clock catches up with the real one. */
const FRAME_MS = 20;
/** Further behind than this, as after a laptop's sleep, the run goes on from where it is and does not race. */
const LAG_MS_MAX = 500;

export interface LiveOptions extends SimulationOptions {
  /** 0 takes any. Without it, the default port is taken if it is free. */
  port?: number;
}

export interface LiveRun {
  /** The page, on loopback. */
  url: string;
  /** Settles when the scenario's time is up, or after `stop`. */
  done: Promise<Result>;
  /** Throws if the action cannot be carried out. */
  act(action: PageAction): Promise<void>;
  stop(): Promise<Result>;
}

/** Runs a scenario in real time, and serves the page that shows it and acts on it. */
export async function startLive(scenario: Scenario, options: LiveOptions = {}): Promise<LiveRun> {
  let view: LiveView | undefined = undefined;
  let facts: FactsTeller | undefined = undefined;
  let isStopped = false;
  let { network } = scenario;
  const simulation = await Simulation.start(scenario, {
    ...options,
    onEvent(event) {
      view?.publish(event);
      facts?.observe(event);
      if (event.event === "action" && event.verb === "network" && event.device === null) {
        const { loss, delayMs, jitterMs, duplicate } = event;
        network = { loss, delayMs, jitterMs, duplicate } as LinkSettings;
      }
      options.onEvent?.(event);
    },
  });
  const { world } = simulation;

  async function act(asked: PageAction): Promise<void> {
    if (isStopped) throw new Error("The simulation is over.");
    const action = actionOf(asked, simulation, network);
    if (!action) return;
    // As a task, so that it never falls in the middle of a boot.
    const acted = new Promise<string | undefined>((resolve) =>
      world.timeline.at(world.timeline.nowMs, () => resolve(world.act({ ...action, origin: "page" }))),
    );
    const skipped = await acted;
    if (skipped) throw new Error(`${skipped}.`);
  }

  async function keepPace(): Promise<Result> {
    const endMs = simulation.scenario.durationMs;
    let originMs = performance.now();
    while (!isStopped && world.timeline.nowMs < endMs) {
      await setTimeout(FRAME_MS);
      originMs = Math.max(originMs, performance.now() - world.timeline.nowMs - LAG_MS_MAX);
      await simulation.advance(Math.min(endMs, Math.floor(performance.now() - originMs)), 2 * FRAME_MS);
    }
    isStopped = true;
    // Answers the actions that are still waiting.
    await simulation.advance(world.timeline.nowMs, LAG_MS_MAX);
    const result = simulation.result();
    view?.tell({ t: result.endMs, event: "ended", ...endingOf(result) });
    return result;
  }

  const listening = { port: options.port ?? DEFAULT_PORT, orAnyPort: options.port === undefined };
  const source: LiveSource = { kind: "simulation", title: scenario.title, nowMs: () => world.timeline.nowMs, act };
  view = await serveView(source, listening).catch((error) => {
    simulation.close();
    throw error;
  });
  view.publish({ t: 0, device: null, event: "network", loss: scenario.network.loss });
  facts = new FactsTeller(simulation.scenario, world, view.tell);
  const done = keepPace().finally(() => {
    simulation.close();
    return view.close();
  });
  const stop = (): Promise<Result> => {
    isStopped = true;
    return done;
  };
  return { url: view.url, done, act, stop };
}
