// What this board carries. A project's build puts in its own values, and the compiler leaves out the rest.
export const IS_PEER = true;
export const HAS_FLOORS = true;
export const HAS_ONE_SUBSCRIPTION = false;
