import type { Picture } from "../model/picture.js";
import type { Standing } from "../model/standing.js";
import type { Palette } from "./theme.js";

/** What each part of the page draws from. */
export interface Scene extends Standing {
  picture: Picture;
  nowMs: number;
  roundCount: number;
  /** Undefined where the feed has only one, and does not name it. */
  subscription: string | undefined;
  /** The device that the user picked. */
  selected: string | undefined;
  palette: Palette;
}
