// How users' text goes into messages.

const QUOTE_LENGTH_MAX = 60;

/** Escapes what a terminal would obey or hide. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]/gu, (character) => {
    return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });
}

/** A key may be pasted in the wrong place, and a message about that ends up in logs. */
export function withoutKeys(text: string): string {
  return text.replace(/(?<![0-9a-f])[0-9a-f]{64}(?![0-9a-f])/gi, "(64 hex digits, not shown)");
}

/** A user's text, fit for a message. */
export function quote(written: string): string {
  const text = withoutKeys(written);
  return `"${printable(text.length > QUOTE_LENGTH_MAX ? `${text.slice(0, QUOTE_LENGTH_MAX)}...` : text)}"`;
}

/** One word of a command that the user may paste into a shell. */
export function shellWord(text: string): string {
  return /^[\p{L}\p{N}_@%+=:,./-]+$/u.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString("en-US")} ${count === 1 ? one : many}`;
}
