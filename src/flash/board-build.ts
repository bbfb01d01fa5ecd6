// One build of one board, as `flash`, `emulate` and `update` all make it.
import { scryptSync } from "node:crypto";
import { relative } from "node:path";
import { type Provision, provisionSettings } from "../../devs/provision.js";
import { formatEndpoint } from "../base/address.js";
import type { Fleet, FleetDevice } from "../fleet/model.js";
import type { Secrets } from "../fleet/secrets.js";
import { stateFolder } from "../fleet/state-folder.js";
import { HostBytes } from "../host/bytes.js";
import { hostPrimitives } from "../host/cryptography.js";
import { UPDATE_HOST_BYTES_MAX, updateAddress } from "../protocol/tether/update-address.js";
import { buildFirmware, provisionOf, settingsOf } from "../toolchain/build.js";
import type { DebugInfo, Span } from "../toolchain/debug-info.js";
import { flashImage } from "../toolchain/runtime.js";
import { isWrittenByUser } from "../toolchain/sources.js";
import { boardConfigOf } from "./board-config.js";
import { buildId } from "./build-id.js";
import { STORE_BYTES } from "./layout.js";
import { type Build, bytecodeOf, type Image, sha256, Shelf, type SourceMap } from "./shelf.js";
import { addEntry } from "./store.js";

export interface BoardBuild {
  build: Build;
  image: Image;
  codeLeft: number;
}

const wifiChecks = new Map<string, string>();

/** Only 16 bits of it are kept, of a slow hash. They show that a password has changed, and not what it is. */
function wifiCheck({ name }: Fleet, wifi: Secrets["wifi"]): string {
  const text = JSON.stringify([name, wifi]);
  if (!wifiChecks.has(text)) wifiChecks.set(text, scryptSync(text, "systole wifi", 16).toString("hex"));
  return wifiChecks.get(text) as string;
}

/** Where its runtime first dials for updates. A wired board can only if the secrets give it a network. */
function updateGateway(fleet: Fleet, { link }: FleetDevice, { wifi }: Secrets): string | undefined {
  const [first] =
    link.type === "tether" ? link.gateways : link.type === "w5500" && wifi?.password ? fleet.gateways : [];
  const place = first && formatEndpoint(first);
  return place && place.length <= UPDATE_HOST_BYTES_MAX ? place : undefined;
}

/** Only the user's own lines, in files that are named from the project's folder. */
function sourceMapOf({ files, starts, spans }: DebugInfo, folder: string): SourceMap {
  const own = files.filter(isWrittenByUser);
  const all = spans.map(([at, file, line]): Span => {
    const index = own.indexOf(files[file]);
    return index < 0 ? [at, own.length, 0] : [at, index, line];
  });
  return {
    files: [...own.map((file) => ({ ...file, path: relative(folder, file.path) })), { path: "", origin: "systole" }],
    starts,
    spans: all.filter(([, file, line], i) => i === 0 || file !== all[i - 1][1] || line !== all[i - 1][2]),
  };
}

function floorsIn({ subscriptions, outputs = [] }: Provision): unknown {
  const terms = subscriptions.flatMap(({ name, floors = [] }) => floors.map((floor) => [name, floor]));
  return [terms, outputs.flatMap(({ name, floor }) => (floor === undefined ? [] : [name, floor]))];
}

export async function buildBoard(
  fleet: Fleet,
  device: FleetDevice,
  secrets: Secrets,
  onBuild?: (title: string) => void,
): Promise<BoardBuild> {
  const { bytecode, debug, codeLeft } = await buildFirmware(fleet, device, onBuild);
  const gateway = updateGateway(fleet, device, secrets);
  const provision = provisionOf(device, { key: new Uint8Array() });
  const digest = (...values: unknown[]): string => sha256(JSON.stringify(values));
  const hardware = sha256(boardConfigOf(device, gateway !== undefined));
  const id = buildId({
    program: sha256(bytecode),
    provision: digest(fleet.name, provision),
    cable: digest(hardware, device.link, gateway, gateway && wifiCheck(fleet, secrets.wifi)),
    floors: digest(floorsIn(provision)),
  });
  // It throws at a provision that no board can hold.
  settingsOf(fleet, device, secrets, id);
  return {
    build: {
      version: 1,
      id,
      fleet: fleet.name,
      image: sha256(bytecode),
      provision: { ...provision, program: id },
      isOverAir: gateway !== undefined,
    },
    image: { version: 1, bytecode: Buffer.from(bytecode).toString("base64"), debug: sourceMapOf(debug, fleet.folder) },
    codeLeft,
  };
}

export function projectShelf({ folder }: Fleet): Shelf {
  return new Shelf(stateFolder(folder, "builds"));
}

/** A board's store with this build in it. It holds the fleet's key. */
export function storeOf(fleet: Fleet, device: FleetDevice, secrets: Secrets, { build, image }: BoardBuild): Buffer {
  const settings = provisionSettings({ ...provisionOf(device, secrets), program: build.id });
  const store = flashImage(bytecodeOf(image), settings, STORE_BYTES);
  const gateway = updateGateway(fleet, device, secrets);
  if (gateway === undefined) return store;
  // The runtime's own settings, with which it reaches the gateway even when it has no program.
  const name = hostPrimitives.encode(device.name);
  addEntry(store, "wssk_connstr", updateAddress(hostPrimitives, HostBytes.copyOf(secrets.key), name, gateway));
  // The runtime aborts at an empty password.
  if (secrets.wifi?.password) {
    addEntry(store, "wifi_ssid", secrets.wifi.ssid);
    addEntry(store, "wifi_psk", secrets.wifi.password);
  }
  return store;
}
