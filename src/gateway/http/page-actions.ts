import type { Action, Word } from "../../view/feed.js";
import type { Desk } from "../desk/desk.js";

type Announce = (event: { event: "action"; device: string; verb: string; [detail: string]: unknown }) => void;

/** Does what the page asks through the desk, as the API would. Verdicts and acknowledgements come as events. */
export async function actForPage(
  desk: Desk,
  action: Action,
  gateway: string,
  announce: Announce,
): Promise<Word | undefined> {
  const asked = { event: "action", origin: "page" } as const;
  switch (action.verb) {
    case "add":
    case "remove":
    case "cede": {
      const { verb, device, subscription } = action;
      const doubt = verb === "add" ? desk.doubtAbout(device) : undefined;
      void desk.assert(verb, { device, subscription });
      announce({ ...asked, verb, device, by: gateway });
      return doubt === undefined ? undefined : { tone: "warning", text: doubt };
    }
    case "send": {
      const { type, body, reliability, subscription } = action;
      void desk.send({ type, body, reliability, subscription });
      announce({ ...asked, verb: "send", device: gateway, type, body, reliability });
      return undefined;
    }
    case "set": {
      const { device, setting, value } = await desk.set({ ...action, setting: action.name });
      return { tone: "good", text: `${device} stored ${setting} = ${value}.` };
    }
    case "press": {
      const { device, button } = await desk.press({ device: action.device, button: action.name });
      return { tone: "good", text: `${device} had the press of ${button}.` };
    }
    case "restart": {
      const { device } = await desk.updates.restart(action.device);
      return { tone: "good", text: `${device} has restarted.` };
    }
    default:
      return undefined;
  }
}
