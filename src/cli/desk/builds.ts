import { buildBoard, type BoardBuild } from "../../flash/board-build.js";
import type { Build, Image, Shelf } from "../../flash/shelf.js";
import type { Fleet } from "../../fleet/model.js";
import type { Secrets } from "../../fleet/secrets.js";
import { sign } from "../../gateway/updates/signed.js";
import { warn } from "../common/output.js";
import type { GatewayClient } from "./client.js";

/** Every board's build by the fleet file, in its order. */
export async function buildFleet(fleet: Fleet, secrets: Secrets): Promise<BoardBuild[]> {
  const builds: BoardBuild[] = [];
  for (const device of fleet.devices)
    builds.push(await buildBoard(fleet, device, secrets, (title) => warn(`Building ${title}`)));
  return builds;
}

/** The last build that this folder has given a board, and by preference one with that image. */
export function lastBuildOf(shelf: Shelf, device: string, image?: string | null): Build | undefined {
  const builds = shelf.builds().filter(({ provision }) => provision.name === device);
  return builds.find((build) => build.image === image) ?? builds[0];
}

/** Hands the gateway those builds that it lacks, and gives its challenge. */
export async function handOver(
  client: GatewayClient,
  key: Uint8Array,
  builds: ({ build: Build; image: Image } | undefined)[],
): Promise<string> {
  const offer = await client.ask<{ challenge: string; builds: string[] }>("GET", "builds");
  for (const { build, image } of builds.filter((one) => one !== undefined)) {
    if (!offer.builds.includes(build.id)) await client.ask("PUT", "builds", sign({ build, image }, key));
    offer.builds.push(build.id);
  }
  return offer.challenge;
}
