import { CHIPS } from "../fleet/hardware/chips.js";
import type { FleetDevice } from "../fleet/model.js";
import { boardConfigOf } from "./board-config.js";
import { BOARD_CONFIG_BYTES, BOARD_CONFIG_OFFSET, ERASED, STORE_BYTES, STORE_OFFSET } from "./layout.js";

/** One file with all that a board needs, to be written at its chip's `imageOffset`. */
export function composeImage(device: FleetDevice, runtime: Uint8Array, store: Uint8Array, isOverAir: boolean): Buffer {
  const { imageOffset } = CHIPS[device.board.chip];
  const flash = Buffer.alloc(STORE_OFFSET + STORE_BYTES, ERASED);
  flash.set(runtime.subarray(0, STORE_OFFSET - imageOffset), imageOffset);
  flash.fill(ERASED, BOARD_CONFIG_OFFSET, BOARD_CONFIG_OFFSET + BOARD_CONFIG_BYTES);
  flash.set(boardConfigOf(device, isOverAir), BOARD_CONFIG_OFFSET);
  flash.set(store, STORE_OFFSET);
  return flash.subarray(imageOffset);
}
