import type { Action, Tone } from "../feed.js";
import type { Act } from "./connection.js";
import { byId, setText } from "./dom.js";

const SHOWN_MS = 10_000;

/** Sends the user's actions, each once, and shows the answer. */
export class Asker {
  private readonly open = new Set<string>();
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(readonly act: Act) {
    // The second click of a double click, and a key that is held down, are the same gesture.
    const swallow = (event: Event): void => {
      if (!(event.target as Element).closest?.(".live, dialog")) return;
      event.preventDefault();
      event.stopPropagation();
    };
    const isOnButton = ({ target }: Event): boolean => target instanceof HTMLButtonElement;
    addEventListener("click", (event) => event.detail > 1 && isOnButton(event) && swallow(event), true);
    // Nor may it take the focus from the question that the first one has opened.
    addEventListener(
      "mousedown",
      (event) => event.detail > 1 && byId<HTMLDialogElement>("confirm").open && swallow(event),
      true,
    );
    addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && swallow(event), true);
  }

  /** `actionOf` gives nothing if the user thinks better of it, and throws what they must do first. */
  on(element: Element, eventName: string, actionOf: () => Action | Promise<Action | undefined>): void {
    element.addEventListener(eventName, (event) => {
      event.preventDefault();
      void this.ask(actionOf);
    });
  }

  async ask(actionOf: () => Action | Promise<Action | undefined>): Promise<void> {
    let key = "";
    try {
      const action = await actionOf();
      if (!action || this.open.has(JSON.stringify(action))) return;
      this.open.add((key = JSON.stringify(action)));
      this.show("plain", "Asking…");
      const { word, isOpen } = await this.act(action);
      this.show(
        word?.tone ?? "plain",
        word?.text ?? `${isOpen ? "Still waiting" : "Asked"}. The log shows what comes of it.`,
      );
    } catch (error) {
      this.show("bad", `Not done. ${(error as Error).message}`);
    } finally {
      this.open.delete(key);
    }
  }

  /** The editor lets a page open no prompt of the browser's own. */
  confirm(question: string, yes: string): Promise<boolean> {
    const dialog = byId<HTMLDialogElement>("confirm");
    setText(byId("confirm-text"), question);
    setText(byId("confirm-yes"), yes);
    byId("confirm-yes").onclick = () => dialog.close("yes");
    byId("confirm-no").onclick = () => dialog.close();
    dialog.returnValue = "";
    dialog.showModal();
    return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
  }

  private show(tone: Tone, text: string): void {
    const result = Object.assign(byId("action-result"), { className: tone, textContent: text });
    clearTimeout(this.timer);
    this.timer = setTimeout(() => (result.textContent = ""), SHOWN_MS);
  }
}
