// What both ends of upkeep agree on. docs/internals/upkeep.md gives each message's layout.

export const UPKEEP_VERSION = 1;

/** Types on upkeep's own channels. */
export const REQUEST = "ask";
export const ANSWER = "answer";
export const NOTICE = "changed";

/** A request starts with the version, the operation and a 32-bit number; its answer repeats them and adds a result. */
export const HEADER_BYTES = 6;

export const enum Operation {
  Status,
  Controls,
  Set,
  Interests,
  Keys,
  Stage,
  Switch,
  Retire,
  /** Only boards know these two. */
  Log = 16,
  Restart = 17,
}

export const enum Result {
  Done,
  /** The device does not know the version or the operation, or the request is malformed. */
  Unsupported,
  /** The request named another revision than the stored one, so it may be a late copy. */
  Stale,
  /** There is no such setting. */
  Unknown,
  OutOfRange,
  /** A switch was given a number, or the other way round. */
  WrongType,
  /** Staging needs a device with one key, the other steps one with two, and a restart one that is not busy. */
  OutOfTurn,
}

/** With these, the longest answers still fit one message. */
export const SETTINGS_MAX = 16;
export const OUTPUTS_MAX = 16;
export const LINKS_MAX = 16;
export const PROGRAM_BYTES_MAX = 64;
export const ERROR_BYTES_MAX = 120;
/** How much of its console a board keeps on its heap. */
export const LOG_BYTES = 512;

/** The names of upkeep's stored records. */
export const KEYS_RECORD = "keys";
export const SETTINGS_RECORD = "settings";
export const BOOTS_RECORD = "boots";

export const KEY_BYTES = 32;
export const FINGERPRINT_BYTES = 8;

/** A button's press is an application's message of this type to one device, so it comes at most once. Its body is the name. */
export const BUTTON_TYPE = "systole.button";
