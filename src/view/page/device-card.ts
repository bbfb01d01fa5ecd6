import { roughly } from "../../base/duration.js";
import type { Word } from "../feed.js";
import { concernsOf } from "../model/concerns.js";
import { type Device, named } from "../model/picture.js";
import type { Session } from "../model/session.js";
import { type Member, ROLE_WORDS } from "../model/standing.js";
import { formatShare } from "../model/words.js";
import type { Asker } from "./asker.js";
import { DeviceItems } from "./device-items.js";
import { byId, drawPairs, fill, html, offer, valueOf } from "./dom.js";
import { drawConsole, signOf } from "./lists.js";
import type { Scene } from "./scene.js";

/** Each look costs the board about as much as two rounds do. */
const LOOK_MS = 1500;

/** All that is known of the picked device. */
export class DeviceCard {
  private readonly items: DeviceItems;
  private look = { device: "", atMs: 0, isOpen: false };

  constructor(
    private readonly asker: Asker,
    onSelect: (device: string | undefined) => void,
  ) {
    this.items = new DeviceItems(asker);
    byId("device").addEventListener("change", () => onSelect(valueOf("device") || undefined));
    asker.on(byId("pin-form"), "submit", () => ({
      verb: "pin",
      device: valueOf("device"),
      name: valueOf("pin").trim(),
      value: valueOf("pin-level").trim(),
    }));
  }

  draw(session: Session, scene: Scene): void {
    const { members, selected = "", picture } = scene;
    offer(
      "device",
      members.map(({ name }) => name),
      "None picked",
    );
    if (valueOf("device") !== selected) byId<HTMLSelectElement>("device").value = selected;
    const [member, device] = [named(members, selected), named(picture.devices, selected)];
    byId("device-hint").hidden = Boolean(member);
    byId("device-body").hidden = !member;
    if (!member) return;

    const kind = session.source?.kind;
    const own = concernsOf(picture, scene).filter((concern) => concern.device === selected && concern.kind !== "side");
    fill(byId("device-problems"), own, (words: Word[]) =>
      words.map(({ tone, text }) => html("li", { class: tone }, signOf(tone), html("span", {}, text))),
    );
    this.items.draw(member, device?.facts ?? null, kind === "simulation");
    byId("pin-form").hidden = !device?.facts?.hasPins;
    drawPairs(byId("device-facts"), factsOf(member, device, scene, kind === "gateway"));
    byId("console-box").hidden = device?.facts?.isBoard === false && device.console.length === 0;
    drawConsole(device?.console ?? []);
    if (kind === "gateway" && session.isLive) this.lookAt(selected);
  }

  private lookAt(device: string): void {
    const { look } = this;
    if (look.device === device && (look.isOpen || performance.now() < look.atMs + LOOK_MS)) return;
    const next: typeof look = (this.look = { device, atMs: performance.now(), isOpen: true });
    const done = (): void => void (next.isOpen = false);
    this.asker.act({ verb: "look", device }).then(done, done);
  }
}

function factsOf(member: Member, device: Device | undefined, scene: Scene, isReal: boolean): [string, string][] {
  const { model, build, restarts, signalDbm, rttMs, loss, lastError, lastPanic, lastRestart } = device?.facts ?? {};
  const ago = (t: number): string => `${roughly(Math.max(0, scene.nowMs - t))} ago`;
  const simulated = member.faults.findLast(({ kind }) => kind === "panic");
  const panic = lastPanic ?? (simulated && { t: simulated.atMs, text: simulated.text });
  const load = scene.slowed?.device === member.name ? scene.slowed.load : (device?.load ?? undefined);
  const link = [
    signalDbm !== undefined && `${Math.round(signalDbm)} dBm`,
    rttMs !== undefined && `${Math.round(rttMs)} ms round trip`,
    loss !== undefined && `${formatShare(loss)} loss`,
  ];
  const facts = {
    state: [ROLE_WORDS[member.role], ...member.floors.map((floor) => `holds the floor ${floor}`)].join(", "),
    board: model,
    build,
    load: load === undefined ? (isReal ? "told only when it slows the fleet" : "not measured") : formatShare(load),
    link: member.role === "missing" ? "" : link.filter(Boolean).join(", "),
    restarts: restarts ? `${restarts}${lastRestart ? `; last: ${lastRestart.reason}, ${ago(lastRestart.t)}` : ""}` : "",
    "last error": lastError,
    "last panic": panic ? `${panic.text} (${ago(panic.t)})` : isReal && !device?.facts?.isBoard ? "" : "none",
  };
  return Object.entries(facts).filter((pair): pair is [string, string] => Boolean(pair[1]));
}
