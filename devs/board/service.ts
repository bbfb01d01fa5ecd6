// What upkeep can ask only of a board: its console, and a restart.
import * as ds from "@devicescript/core";
import type { Cursor } from "../../src/protocol/base/cursor.js";
import { takeByte, takeNumber } from "../../src/protocol/base/cursor.js";
import type { Upkeep } from "../../src/protocol/upkeep/upkeep.js";
import { Operation, Result } from "../../src/protocol/upkeep/wire.js";
import { allOutputs } from "../api/outputs.js";
import { putConsole } from "./console.js";
import { HAS_STORED } from "./parts.js";
import type { BoardPlatform } from "./platform.js";
import { isSwitching } from "./relays.js";
import { storedNumbers } from "./stored.js";

let hasFlushed = false;

export function serveBoard(upkeep: Upkeep, request: Cursor, answer: Cursor): Result {
  // Each names the boot that it means, so a late copy restarts nothing.
  if (takeNumber(request) !== upkeep.restarts) return Result.Stale;
  if (request.bytes[1] === Operation.Log) {
    putConsole(answer, takeNumber(request));
    return Result.Done;
  }
  let isBusy = isSwitching();
  if (takeByte(request)) for (const output of allOutputs()) if (output.isOn()) isBusy = true;
  // Once only: a counter would always have more to write.
  if (HAS_STORED && !isBusy && !hasFlushed) storedNumbers().flush();
  if (HAS_STORED) hasFlushed = !isBusy;
  // In this very turn, so that no output can start in between.
  if (!isBusy && !(request.platform as BoardPlatform).saving) ds.restart();
  return Result.OutOfTurn;
}
