// The runtime knows each sensor's and relay's client by a role name. It must be unique, and "[" and "?" start options.

const OUTPUT_MARK = "%out";

const escaped = (name: string): string =>
  name.replace(/[%?[\]]/g, (character) => `%${character.charCodeAt(0).toString(16)}`);

/** Most often the name itself, by which a Jacdac module can be bound to it. */
export const sensorRole = escaped;
export const outputRole = (name: string): string => escaped(name) + OUTPUT_MARK;

/** The sensor's or output's own name, without the options that the compiler adds to a role. */
export function nameOfRole(role: string): string {
  const plain = role.replace(/[[?].*/s, "").replace(OUTPUT_MARK, "");
  return plain.replace(/%(25|3f|5b|5d)/g, (_, code) => String.fromCharCode(parseInt(code, 16)));
}
