import { named, type Picture } from "./picture.js";

export function neighboursOf(picture: Picture, name: string): string[] {
  const listing = picture.devices.filter(({ peers }) => peers.includes(name)).map((device) => device.name);
  return [...new Set([...(named(picture.devices, name)?.peers ?? []), ...listing])];
}

/** Whether a cut or a split stops what goes between two devices, either way. */
export function isCut({ cuts, splits }: Picture, a: string, b: string): boolean {
  const matches = (end: string, name: string): boolean => end === name || end === "all";
  return (
    splits.some((sides) => sides.some((side) => side.includes(a) !== side.includes(b))) ||
    cuts.some(([x, y]) => (matches(x, a) && matches(y, b)) || (matches(x, b) && matches(y, a)))
  );
}
