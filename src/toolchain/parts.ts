import { packagePath } from "../base/package-root.js";
import type { FloorConfig } from "../protocol/base/config.js";

export interface Carrying {
  role: "peer" | "follower";
  subscriptions: { floors?: FloorConfig[] }[];
}

/** The generated module that decides which parts of the protocol a board links, by its path. */
export function partsOf({ role, subscriptions }: Carrying): Record<string, string> {
  const constants = {
    IS_PEER: role === "peer",
    HAS_FLOORS: subscriptions.some(({ floors }) => floors?.length),
    HAS_ONE_SUBSCRIPTION: subscriptions.length === 1,
  };
  const lines = Object.entries(constants).map(([name, value]) => `export const ${name} = ${value};\n`);
  return { [packagePath("devs", "board", "parts.ts")]: lines.join("") };
}
