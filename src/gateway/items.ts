export type ItemKind = "reading" | "output" | "setting" | "button";
/** Text is one of a setting's choices. */
export type ItemValue = number | boolean | string;

/** One reading, output, setting or button of a device. */
export interface Item {
  kind: ItemKind;
  name: string;
  type: "number" | "boolean" | "choice";
  /** Null for a button, for a fault, and for everything of a device that is not present. */
  value: ItemValue | null;
  unit?: string;
  deviceClass?: string;
  min?: number;
  max?: number;
  step?: number;
  choices?: string[];
  /** A reading that only grows. */
  isTotal?: boolean;
}

export interface DeviceItems {
  name: string;
  model?: string;
  program?: string;
  isPresent: boolean;
  /** False until the device itself has said what it has. */
  isComplete: boolean;
  items: Item[];
}

export interface SubscriptionState {
  name: string;
  /** Null, with no members, while the gateway is outside the subscription. */
  possessor: string | null;
  members: string[];
  state: string;
  intervalMs: number;
  floors: { name: string; holder: string | null; holders?: string[] }[];
}

/** The fleet as one gateway sees it now. */
export interface Snapshot {
  /** Neither gateways nor removed devices. */
  devices: DeviceItems[];
  removed: string[];
  subscriptions: SubscriptionState[];
  /** The gateway has run long enough to have met every device that is there. */
  isSettled: boolean;
}
