// What this board carries. A project's build puts in its own values, and the compiler leaves out the rest.
export const IS_PEER = true;
export const HAS_FLOORS = true;
export const HAS_ONE_SUBSCRIPTION = false;
export const HAS_PLACES = false;
export const HAS_OUTPUT_RULES = false;
export const HAS_TIME = false;
export const HAS_STORED = false;
export const HAS_CHOICES = false;
export const HAS_BUTTONS = false;
export const HAS_RANGES = false;
export const HAS_LATCHES = false;
export const HAS_LOGS = true;
