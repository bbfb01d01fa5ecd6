import { DEFAULT_PORT } from "../../protocol/tether/wire.js";
import type { Board, FleetLink, W5500Link, W5500Pins } from "../model.js";
import type { DeviceEntry, PinEntry } from "../schema/device.js";
import type { Draft } from "./device.js";
import type { Located } from "./names.js";
import type { PinLedger } from "./pins.js";

type W5500Entry = Extract<DeviceEntry["link"], { type: "w5500" }>;

export function resolveLink(draft: Draft, board: Board, pins: PinLedger): FleetLink {
  const { gateways: fleetGateways } = draft.surroundings.entry;
  const usual = board.w5500 ? "w5500" : fleetGateways.length > 0 ? "tether" : "none";
  const { value, path } = draft.get("link") ?? { value: usual, path: draft.path };
  const link: W5500Entry | { type: "tether" | "none"; gateways?: typeof fleetGateways } =
    typeof value === "string" ? { type: value } : value;
  if (link.type === "w5500") return resolveW5500(draft, { value: link, path }, board, pins);
  if (link.type === "none") return { type: "none" };
  const gateways = link.gateways ?? fleetGateways;
  if (gateways.length === 0) draft.file.report(path, 'a tether needs a gateway. List one under "gateways".');
  return { type: "tether", gateways };
}

function resolveW5500(draft: Draft, { value, path }: Located<W5500Entry>, board: Board, ledger: PinLedger): FleetLink {
  const { address, router, port = DEFAULT_PORT, peers = [] } = value;
  const pins = value.pins ? claimPins({ value: value.pins, path: [...path, "pins"] }, ledger) : board.w5500;
  if (!pins) {
    draft.file.report(
      path,
      `${board.id} has no W5500. For a module, add "pins" with sck, mosi, miso and cs to the link.`,
    );
    return { type: "none" };
  }
  if (!value.pins) for (const pin of Object.values(pins)) ledger.reserve(pin, "the W5500");
  if (router && !address) draft.file.report([...path, "router"], 'DHCP finds the router. Remove it, or add "address".');
  const fixed = address && { ...address, router };
  if (fixed && !isOnSubnet(fixed))
    draft.file.report(
      [...path, "router"],
      `the router is outside the subnet of ${fixed.address}. Correct one of them.`,
    );
  return { type: "w5500", pins, port, fixed, peers };
}

function claimPins({ value, path }: Located<NonNullable<W5500Entry["pins"]>>, ledger: PinLedger): W5500Pins {
  const claim = (line: string, pin: PinEntry): number =>
    ledger.claim(
      { value: pin, path: [...path, line] },
      line === "miso" || line === "int" ? "input" : "output",
      `the W5500's ${line}`,
    );
  return {
    sck: claim("sck", value.sck),
    mosi: claim("mosi", value.mosi),
    miso: claim("miso", value.miso),
    cs: claim("cs", value.cs),
    reset: value.reset === undefined ? undefined : claim("reset", value.reset),
    int: value.int === undefined ? undefined : claim("int", value.int),
  };
}

function isOnSubnet({ address, mask, router = address }: NonNullable<W5500Link["fixed"]>): boolean {
  const [own, bits, other] = [address, mask, router].map((dotted) => dotted.split(".").map(Number));
  return bits.every((byte, i) => (own[i] & byte) === (other[i] & byte));
}
