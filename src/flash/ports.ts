import { execFileSync } from "node:child_process";
import { accessSync, constants, existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { OperationError } from "../base/errors.js";
import { printable } from "../base/words.js";

export interface Port {
  path: string;
  /** The USB vendor, as four hex digits, where the system tells it. */
  vendor?: string;
}

/** Espressif's own USB, and the bridges on common boards: Silicon Labs, WCH and FTDI. */
const BOARD_VENDORS = ["303a", "10c4", "1a86", "0403"];

const PLUG_IN =
  "Plug the board in with a cable that carries data. If it still does not show, hold its BOOT button while you plug " +
  "it in.";

/** The one port that can be a board. Among several it does not guess: the wrong board would lose its program. */
export function choosePort(ports: Port[]): string {
  const likely = ports.filter(({ vendor }) => vendor === undefined || BOARD_VENDORS.includes(vendor));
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

export function listPorts(): Port[] {
  if (process.platform === "linux") return linuxPorts("/sys/class/tty");
  if (process.platform === "win32") return windowsPorts();
  const names = readdirSync("/dev").filter((name) => /^cu\.(usb|wchusb|SLAB_USB)|^cuaU\d+$/.test(name));
  return names.map((name) => ({ path: `/dev/${name}` }));
}

export function linuxPorts(ttyFolder: string): Port[] {
  const names = existsSync(ttyFolder) ? readdirSync(ttyFolder).filter((name) => /^tty(USB|ACM)\d+$/.test(name)) : [];
  return names.map((name) => ({ path: `/dev/${name}`, vendor: vendorAbove(realpathSync(join(ttyFolder, name))) }));
}

/** In sysfs a port lies some levels below the USB device that it belongs to. */
function vendorAbove(folder: string): string | undefined {
  const file = join(folder, "idVendor");
  if (existsSync(file)) return readFileSync(file, "utf8").trim();
  return folder === dirname(folder) ? undefined : vendorAbove(dirname(folder));
}

function windowsPorts(): Port[] {
  try {
    const table = execFileSync("reg", ["query", "HKLM\\HARDWARE\\DEVICEMAP\\SERIALCOMM"], { stdio: "pipe" }).toString();
    const rows = [...table.matchAll(/\\Device\\(\S+)\s+REG_SZ\s+(COM\d+)/g)];
    return rows.filter(([, driver]) => !/^(Serial\d|Bth)/.test(driver)).map(([, , path]) => ({ path }));
  } catch {
    // The key exists only while some port does.
    return [];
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
