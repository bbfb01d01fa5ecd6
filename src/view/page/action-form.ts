import type { Action } from "../feed.js";
import { neighboursOf } from "../model/cuts.js";
import { named } from "../model/picture.js";
import type { Session } from "../model/session.js";
import { isThere } from "../model/standing.js";
import type { Asker } from "./asker.js";
import { byId, fill, html, offer, setText, valueOf } from "./dom.js";
import { lossOf } from "./header.js";
import type { Scene } from "./scene.js";

type Reliability = "unreliable" | "at-least-one" | "all";

/** The event that tells of a new loss may come a little after the answer. */
const SETTLE_MS = 700;

/** The controls that act on a live fleet as a whole, and on who is in it. */
export class ActionForm {
  private scene!: Scene;
  private isSimulated = false;
  /** Until then the slider is the user's, and is not set to the loss in force. */
  private sliderHeldUntilMs = 0;

  constructor(private readonly asker: Asker) {
    const on = (id: string, eventName: string, actionOf: Parameters<Asker["ask"]>[0]): void =>
      asker.on(byId(id), eventName, actionOf);
    on("cede", "click", () => ({ verb: "cede", device: this.picked(), ...this.actor() }));
    on("remove", "click", () => this.removal());
    for (const verb of ["crash", "restart"] as const) on(verb, "click", () => ({ verb, device: this.picked() }));
    on("add-form", "submit", () => ({ verb: "add", device: valueOf("newcomer").trim(), ...this.actor() }));
    on("send-form", "submit", () => ({
      verb: "send",
      type: valueOf("type").trim(),
      body: valueOf("body"),
      reliability: valueOf("reliability") as Reliability,
      ...this.actor(),
    }));
    on("cut-form", "submit", () => ({
      verb: "cut",
      device: this.picked(),
      peer: valueOf("peer") || refuse("Pick the link's other end."),
    }));
    on("split-form", "submit", () => this.split());
    on("heal", "click", () => ({ verb: "heal" }));
    byId("loss").addEventListener("input", () => {
      this.sliderHeldUntilMs = Infinity;
      setText(byId("loss-value"), `${valueOf("loss")}%`);
    });
    byId("loss").addEventListener("change", async () => {
      await asker.ask(() => ({ verb: "loss", loss: Number(valueOf("loss")) / 100 }));
      this.sliderHeldUntilMs = performance.now() + SETTLE_MS;
    });
    // A drag that ends where it began is no change.
    byId("loss").addEventListener("pointerup", () => (this.sliderHeldUntilMs = performance.now() + SETTLE_MS));
  }

  draw({ source, isLive }: Session, scene: Scene): void {
    this.scene = scene;
    this.isSimulated = source?.kind === "simulation";
    const { members, selected, picture } = scene;
    byId("actions-card").hidden = byId("device-actions").hidden = !source || source.kind === "trace";
    for (const controls of document.querySelectorAll<HTMLFieldSetElement>("fieldset.live")) controls.disabled = !isLive;
    for (const part of document.querySelectorAll<HTMLElement>(".simulated")) part.hidden = !this.isSimulated;
    for (const id of ["cede", "remove", "crash"]) byId<HTMLButtonElement>(id).disabled = selected === undefined;
    const isBoard = named(picture.devices, selected ?? "")?.facts?.isBoard;
    byId<HTMLButtonElement>("restart").disabled = selected === undefined || !(this.isSimulated || isBoard);

    const names = members.map(({ name }) => name);
    const linked = neighboursOf(picture, selected ?? "");
    const peers = names.filter((name) => name !== selected && (linked.length === 0 || linked.includes(name)));
    offer(
      "peer",
      selected === undefined ? [] : peers,
      selected === undefined ? "Pick a device first" : "Pick its peer",
    );
    const usual = this.usualActor();
    offer(
      "through",
      members.filter(isThere).map(({ name }) => name),
      usual ? `${usual.name}, ${usual.why}` : "Pick one",
    );
    offer(
      "outsiders",
      members.filter((member) => !isThere(member)).map(({ name }) => name),
    );
    offer(
      "types",
      scene.groups.map(({ type }) => type),
    );
    fill(byId("split-choices"), names, () =>
      names.map((name) => html("label", {}, html("input", { type: "checkbox", value: name }), name)),
    );
    if (performance.now() < this.sliderHeldUntilMs) return;
    byId<HTMLInputElement>("loss").valueAsNumber = Math.round(100 * (picture.loss ?? 0));
    setText(byId("loss-value"), lossOf(picture) || "–");
  }

  private picked(): string {
    return this.scene.selected ?? refuse("Pick a device first.");
  }

  /** The picked device if it can act. Otherwise the possessor, unless there are several. */
  private usualActor(): { name: string; why: string } | undefined {
    const { members, selected, sides } = this.scene;
    const picked = members.find(({ name }) => name === selected);
    if (picked && isThere(picked)) return { name: picked.name, why: "which is picked" };
    return sides.length === 1 ? { name: sides[0].possessor, why: "the possessor" } : undefined;
  }

  private actor(): { subscription?: string; by?: string } {
    const { subscription } = this.scene;
    if (!this.isSimulated) return { subscription };
    const by = valueOf("through") || this.usualActor()?.name;
    return { subscription, by: by ?? refuse("The fleet has no one possessor. Pick the member to go through.") };
  }

  private async removal(): Promise<Action | undefined> {
    const action = { verb: "remove", device: this.picked(), ...this.actor() } as const;
    const through = action.by === undefined ? "" : `, through ${action.by}`;
    const question = `Remove ${action.device}${through}? It stays out, even after a restart, until it is added again.`;
    return (await this.asker.confirm(question, `Remove ${action.device}`)) ? action : undefined;
  }

  private split(): Action {
    const ticked = [...byId("split-choices").querySelectorAll<HTMLInputElement>(":checked")];
    if (ticked.length === 0) refuse("Tick the devices to split off.");
    for (const box of ticked) box.checked = false;
    return { verb: "split", devices: ticked.map(({ value }) => value) };
  }
}

function refuse(wayOut: string): never {
  throw new Error(wayOut);
}
