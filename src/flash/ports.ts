import { accessSync, constants, existsSync, readFileSync, statSync } from "node:fs";
import { messageOf, OperationError } from "../base/errors.js";
import { printable } from "../base/words.js";

export interface Port {
  path: string;
  /** The USB vendor, as four hex digits. */
  vendor: string;
}

/** Espressif's own USB, and the bridges on common boards: Silicon Labs, WCH and FTDI. */
const BOARD_VENDORS = ["303a", "10c4", "1a86", "0403"];

const PLUG_IN =
  "Plug the board in with a cable that carries data. If it still does not show, hold its BOOT button while you plug " +
  "it in.";

/** The one port that can be a board. Among several it does not guess: the wrong board would lose its program. */
export function choosePort(ports: Port[]): string {
  const likely = ports.filter(({ vendor }) => BOARD_VENDORS.includes(vendor));
  if (likely.length === 1) return likely[0].path;
  const list = (some: Port[]): string => some.map(({ path }) => path).join(", ");
  if (likely.length > 1)
    throw new OperationError(`Several serial ports could be the board: ${list(likely)}. Choose one: --port PORT`);
  const others = ports.length > 0 ? ` These do not look like an ESP32: ${list(ports)}.` : "";
  throw new OperationError(`No serial port with a board was found. ${PLUG_IN}${others} To name one: --port PORT`);
}

export function checkPort(path: string): void {
  // Neither is a file, so only the flashing tool can tell.
  if (process.platform === "win32" || path.includes("://")) return;
  if (!existsSync(path)) throw new OperationError(`There is no serial port ${printable(path)}. ${PLUG_IN}`);
  try {
    accessSync(path, constants.R_OK | constants.W_OK);
  } catch {
    throw noPermission(path);
  }
}

export function noPermission(path: string): OperationError {
  const cause = `You have no permission to use ${printable(path)}.`;
  if (process.platform !== "linux") return new OperationError(`${cause} Close any program that has it open.`);
  return new OperationError(`${cause} Run: sudo usermod -aG ${groupOf(path)} $USER, then log out and in again.`);
}

/** Built-in ports have no USB vendor, and are left out. */
export async function listPorts(): Promise<Port[]> {
  try {
    // It loads native code, which no other command needs.
    const { SerialPort } = await import("serialport");
    const ports = await SerialPort.list();
    return ports.flatMap(({ path, vendorId }) => (vendorId ? [{ path, vendor: vendorId.toLowerCase() }] : []));
  } catch (error) {
    throw new OperationError(`The serial ports cannot be listed (${messageOf(error)}). Name the board's: --port PORT`);
  }
}

/** Debian calls it dialout, and Arch uucp. */
function groupOf(path: string): string {
  try {
    const { gid } = statSync(path);
    const rows = readFileSync("/etc/group", "utf8").split("\n");
    const group = rows.map((row) => row.split(":")).find((fields) => gid !== 0 && fields[2] === String(gid));
    return group?.[0] ?? "dialout";
  } catch {
    return "dialout";
  }
}
