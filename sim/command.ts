/** What a scenario asks of a device's program. Plain data with no imports, so that it crosses into a VM as JSON. */
export interface Command {
  verb:
    | "add"
    | "remove"
    | "cede"
    | "leave"
    | "state"
    | "interest"
    | "send"
    | "request"
    | "release"
    | "want"
    | "setting"
    | "press";
  /** The place of the subscription among the device's own; 0 if absent. */
  subscription?: number;
  /** The subject of `add`, `remove` and `cede`; the one recipient of a `send`; the floor of `request` and `release`; a setting; a button. */
  name?: string;
  /** The state, or a message's body. */
  text?: string;
  type?: string;
  drop?: boolean;
  reliability?: "unreliable" | "at-least-one" | "all" | number;
  /** The holder denies requests. */
  keep?: boolean;
  /** How long the pump is to run. */
  forMs?: number;
  /** A setting's, as the device holds it. */
  value?: number | boolean;
}
