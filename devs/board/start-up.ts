import * as ds from "@devicescript/core";
import { sleep } from "../clock.js";
import { keepConsole } from "./console.js";
import { isSwitching } from "./relays.js";

/** A relay that is missing must not keep the board from being mended. */
const RELAY_POLLS = 100;
const RELAY_POLL_MS = 10;

/**
 * Runs after the wiring and before the user's program, which may crash at its first line. Relays and the claim on the
 * socket outlive a crash, and the relays go first: once the socket is free, a gateway may stop the program.
 */
export async function startUp(): Promise<void> {
  keepConsole();
  for (let i = 0; i < RELAY_POLLS && isSwitching(); i++) await sleep(RELAY_POLL_MS);
  (ds as unknown as { _socketClose(): void })._socketClose();
}
