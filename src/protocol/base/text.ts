/** As `split`, of which any use would keep a table of String's own methods on a board's heap. */
export function partsOf(text: string, separator: string): string[] {
  const parts: string[] = [];
  for (let from = 0; ;) {
    const at = text.indexOf(separator, from);
    parts.push(text.slice(from, at < 0 ? text.length : at));
    if (at < 0) return parts;
    from = at + separator.length;
  }
}
