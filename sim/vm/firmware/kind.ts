// A scenario's listed device is built with `true` here. It has no program to trace, and so keeps a board's heap layout.
export const IS_LISTED = false;
