/**
 * States what must hold here. It throws on Node, and so in every test and on the `node` engine. A board's build leaves
 * out the whole call, arguments included, so they must have no effects.
 */
export function invariant(condition: boolean, text: string): void {
  if (!condition) throw new Error(`invariant broken: ${text}`);
}
