import type { FleetDevice } from "../../src/fleet/model.js";
import { deviceValue } from "../../src/fleet/setting-values.js";
import type { Command } from "../command.js";
import {
  type Action,
  type BoardAction,
  type DeskAction,
  entryOf,
  type NetworkAction,
  type ProgramAction,
} from "../scenario/scenario.js";
import type { SimulatedBoard } from "./board.js";
import type { World } from "./world.js";

/** The `action` line to write, and what then happens. */
interface Plan {
  details?: Record<string, unknown>;
  effect(): void;
}

/** An action has nobody to fall on. That is part of a run, not an error. */
class Skip extends Error {}

type Find = (name: string) => SimulatedBoard[];

/** Writes the `action` line, then does what it says. Gives the reason if it had no effect. */
export function carryOut(world: World, action: Action): string | undefined {
  const t = world.timeline.nowMs;
  const { device: named, ...rest } = { device: undefined, ...action };
  const boardsOf: Find = (name) => world.roles.boardsOf(name, t, action as { floor?: string });
  const device = named === undefined || named === "all" ? null : (boardsOf(named)[0]?.name ?? null);
  const find: Find = (name) => {
    const boards = boardsOf(name);
    if (boards.length === 0) throw new Skip(`there is no ${name}`);
    return boards;
  };
  try {
    const { details, effect } = planOf(world, action, find);
    world.listener.event({ t, device, event: "action", ...rest, ...details });
    effect();
    return undefined;
  } catch (error) {
    if (!(error instanceof Skip)) throw error;
    world.listener.event({ t, device, event: "action", ...rest, skipped: error.message });
    return error.message;
  }
}

function planOf(world: World, action: Action, find: Find): Plan {
  switch (action.verb) {
    case "partition":
    case "cut":
    case "heal":
    case "network":
    case "replay":
      return planNetwork(world, action, find);
    case "crash":
    case "start":
    case "reboot":
    case "halt":
    case "freeze":
    case "readdress":
    case "sensor":
    case "pin":
    case "i2c":
      // `all` spares a gateway that is no member, but brings it back.
      return planBoards(
        world,
        action,
        action.verb === "start" && action.device === "all" ? world.machines : find(action.device),
      );
    case "setting":
    case "press":
      return planDesk(action, onlyUp(find(action.device)));
    default:
      return planProgram(action, find);
  }
}

function planNetwork({ network, scenario }: World, action: NetworkAction, find: Find): Plan {
  const placesOf = (name: string): number[] => find(name).map(({ place }) => place);
  const nameOf = (name: string): string => (name === "all" ? name : find(name)[0].name);
  switch (action.verb) {
    case "partition": {
      const sides = action.sides.map((side) => side.flatMap(placesOf));
      const sideOf = (place: number): number => sides.findIndex((side) => side.includes(place));
      return {
        details: { sides: action.sides.map((side) => side.map(nameOf)) },
        effect: () => network.cut((from, to) => sideOf(from) !== sideOf(to)),
      };
    }
    case "cut": {
      const [near, far] = action.ends.map(placesOf);
      const leads = (from: number, to: number): boolean => near.includes(from) && far.includes(to);
      const isCut = (from: number, to: number): boolean => leads(from, to) || (!action.oneway && leads(to, from));
      const named = scenario.gateways.filter(({ name }) => action.ends.includes(name)).map(({ place }) => place);
      return {
        details: { ends: action.ends.map(nameOf) },
        effect() {
          network.cut(isCut);
          network.cutPaths((from, to) => isCut(from, to) && (named.includes(from) || named.includes(to)));
        },
      };
    }
    case "network": {
      const places = placesOf(action.device ?? "all");
      return { effect: () => network.configure(action, places) };
    }
    case "heal":
      return { effect: () => network.heal() };
    case "replay":
      return { effect: () => network.replay(action.spanMs) };
  }
}

function planBoards(world: World, action: BoardAction, named: SimulatedBoard[]): Plan {
  const boards = action.verb === "halt" || action.verb === "freeze" ? onlyUp(named) : named;
  // JSON has no NaN.
  const values = action.verb === "sensor" && Object.entries(action.set).map(([name, value]) => [name, String(value)]);
  return {
    details: values ? { set: Object.fromEntries(values) } : {},
    effect: () => boards.forEach((board) => actOnBoard(world, action, board)),
  };
}

function actOnBoard({ network }: World, action: BoardAction, board: SimulatedBoard): void {
  switch (action.verb) {
    case "crash":
      return board.powerOff();
    case "start":
      return board.powerOn();
    case "reboot":
      board.powerOff();
      if (action.erase) board.erase();
      return board.powerOn();
    case "halt":
      return board.halt();
    case "freeze":
      return board.freeze(action.forMs);
    case "readdress":
      // The fleet knows a tethered board by its port at the gateway, which stays.
      if (board.spec.link.type !== "tether") network.readdress(board.place);
      return board.call((program) => program.linkChanged());
    case "sensor":
      for (const [name, value] of Object.entries(action.set)) board.rig.setSensor(name, value);
      return;
    case "pin":
      for (const [pin, signal] of Object.entries(action.set)) board.rig.setPin(Number(pin), signal);
      return;
    case "i2c":
      return board.rig.setRegisters(action.address, action.registers);
  }
}

function planDesk(action: DeskAction, boards: SimulatedBoard[]): Plan {
  const calls = boards.flatMap((board) =>
    deskCommands(action, entryOf(board.spec)).map((command) => ({ board, command })),
  );
  if (calls.length === 0)
    throw new Skip(`no board that runs its own program has that ${action.verb === "press" ? "button" : "setting"}`);
  return { effect: () => calls.forEach(({ board, command }) => board.call((program) => program.command(command))) };
}

function deskCommands(action: DeskAction, device: FleetDevice | undefined): Command[] {
  if (action.verb === "press")
    return device?.buttons.includes(action.button) ? [{ verb: "press", name: action.button }] : [];
  return (device?.settings ?? [])
    .filter(({ name }) => Object.hasOwn(action.set, name))
    .map((setting) => ({ verb: "setting", name: setting.name, value: deviceValue(setting, action.set[setting.name]) }));
}

function planProgram(action: ProgramAction, find: Find): Plan {
  const actors = onlyUp(find("by" in action ? action.by : action.device));
  const command = commandOf(action, (name) => find(name)[0].name);
  if (action.verb === "cede" && command.name === actors[0].name && action.by === "possessor")
    throw new Skip(`${command.name} is the possessor already`);
  const calls = actors
    .map((board) => ({ board, subscription: subscriptionOf(board, action) }))
    .filter(({ subscription }) => subscription >= 0);
  if (calls.length === 0) throw new Skip(`${actors[0].name} is not in that subscription`);
  return {
    details: "by" in action ? { by: actors[0].name } : action.verb === "send" ? { to: command.name } : {},
    effect() {
      for (const { board, subscription } of calls)
        board.call((program) => program.command({ ...command, subscription }));
    },
  };
}

function onlyUp(boards: SimulatedBoard[]): SimulatedBoard[] {
  const up = boards.filter((board) => board.isUp);
  if (up.length === 0) throw new Skip(boards.length === 1 ? `${boards[0].name} is down` : "every device is down");
  return up;
}

function subscriptionOf({ spec }: SimulatedBoard, action: ProgramAction): number {
  return spec.subscriptions.findIndex(({ name, floors = [] }) =>
    "floor" in action ? floors.some((floor) => floor.name === action.floor) : name === (action.subscription ?? name),
  );
}

function commandOf(action: ProgramAction, nameOf: (name: string) => string): Command {
  const { verb } = action;
  switch (verb) {
    case "add":
    case "remove":
    case "cede":
      return { verb, name: nameOf(action.device) };
    case "leave":
      return { verb };
    case "state":
      return { verb, text: action.state };
    case "interest":
      return { verb, type: action.type, drop: action.drop };
    case "send":
      return {
        verb,
        type: action.type,
        text: action.body,
        reliability: action.reliability,
        name: action.to && nameOf(action.to),
      };
    case "request":
    case "release":
      return { verb, name: action.floor, keep: action.keep };
    case "want":
      return { verb, forMs: action.forMs };
  }
}
