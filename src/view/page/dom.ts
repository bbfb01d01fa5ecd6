// Everything on the page is built through these, from text nodes: no name is ever parsed as markup.

type Attributes = Record<string, string | number>;
type Child = Node | string;

export function byId<T extends Element = HTMLElement>(id: string): T {
  return document.querySelector(`#${id}`) as T;
}

export function setAttributes<T extends Element>(element: T, attributes: Attributes): T {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

export function html<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = setAttributes(document.createElement(tag), attributes);
  element.append(...children);
  return element;
}

export function svg(tag: string, attributes: Attributes = {}, ...children: Child[]): SVGElement {
  const element = setAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  element.append(...children);
  return element;
}

const shown = new WeakMap<Element, string>();

/** Rebuilds an element only when its data has changed, which keeps open menus and selected text in place. */
export function fill<T>(element: Element, data: T, build: (data: T) => Child[]): void {
  const key = JSON.stringify(data);
  if (shown.get(element) === key) return;
  shown.set(element, key);
  element.replaceChildren(...build(data));
}

export function setText(element: Element, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

/** A browser that is set to keep no site data throws at the very mention of its storage. */
export function storageOf(kind: "localStorage" | "sessionStorage"): Storage | undefined {
  try {
    return window[kind];
  } catch {
    return undefined;
  }
}

/** Breaks a name into lines of about that length, after a hyphen or a dot where there is one. */
export function wrap(name: string, lengthMax: number): string[] {
  const letters = [...name];
  if (letters.length <= lengthMax) return [name];
  const mark = letters.slice(0, lengthMax).findLastIndex((letter) => "-_. ".includes(letter)) + 1;
  const end = mark > lengthMax / 2 ? mark : lengthMax;
  return [letters.slice(0, end).join(""), ...wrap(letters.slice(end).join(""), lengthMax)];
}

/** Offers these values, and keeps the choice if it is still among them. A select may start with a line for none. */
export function offer(id: string, values: string[], none?: string): void {
  const chosen = byId<HTMLSelectElement>(id).value;
  fill(byId(id), [values, none], () => [
    ...(none === undefined ? [] : [new Option(none, "")]),
    ...values.map((value) => new Option(value, value, false, value === chosen)),
  ]);
}

export function valueOf(id: string): string {
  return byId<HTMLInputElement>(id).value;
}

export function drawPairs(list: Element, pairs: [string, string][]): void {
  fill(list, pairs, () =>
    pairs.flatMap(([name, value]) => [html("dt", {}, name), html("dd", { "data-fact": name }, value)]),
  );
}

export function clamp(value: number, low: number, high: number): number {
  return Math.min(Math.max(value, low), high);
}
