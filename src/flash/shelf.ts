// Builds on disk, so that an update can be undone and a crash can be read. None holds a secret.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { Provision } from "../../devs/provision.js";
import { writeFileAtomically } from "../base/atomic-file.js";
import { readTextIfAny } from "../base/read-text.js";
import type { DebugInfo } from "../toolchain/debug-info.js";
import { BUILD_ID } from "./build-id.js";

const floor = z.looseObject({ name: z.string(), voters: z.array(z.string()), leaseMs: z.number() });
const provision = z.looseObject({
  name: z.string(),
  subscriptions: z.array(z.looseObject({ name: z.string(), floors: z.array(floor).optional() })),
});

export const buildSchema = z.object({
  version: z.literal(1),
  id: z.string().regex(BUILD_ID),
  fleet: z.string(),
  /** The SHA-256 of its bytecode, which boards of one kind share. */
  image: z.string().regex(/^[0-9a-f]{64}$/),
  /** Its key is empty, and it has no Wi-Fi network. Those stay on the board. */
  // Checked but not rebuilt, as its fields' order counts in the id.
  provision: z.custom<Provision>((value) => provision.safeParse(value).success),
  /** False for a board that has no Wi-Fi to a gateway. */
  isOverAir: z.boolean(),
});

export const imageSchema = z.object({
  version: z.literal(1),
  bytecode: z.base64(),
  debug: z.object({
    files: z.array(z.object({ path: z.string(), origin: z.enum(["systole", "stock", "user"]) })),
    starts: z.array(z.int()),
    spans: z.array(z.tuple([z.int(), z.int(), z.int()])),
  }),
});

export type Build = z.infer<typeof buildSchema>;
export type Image = z.infer<typeof imageSchema>;
export type SourceMap = Omit<DebugInfo, "shapes">;

const BUILD = ".build.json";
const IMAGE = ".image.json";

export const sha256 = (data: string | Uint8Array): string => createHash("sha256").update(data).digest("hex");
export const bytecodeOf = (image: Image): Buffer => Buffer.from(image.bytecode, "base64");
export const projectBuilds = (project: string): string => join(project, ".systole", "builds");

/** It writes to `folder`, and also reads from `others`. A file that is damaged counts as missing. */
export class Shelf {
  constructor(
    private readonly folder: string,
    private readonly others: string[] = [],
  ) {}

  keep(build: Build, image: Image): void {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    writeFileAtomically(join(this.folder, build.image + IMAGE), JSON.stringify(image));
    writeFileAtomically(join(this.folder, build.id + BUILD), JSON.stringify(build));
  }

  build(id: string | undefined): Build | undefined {
    return id && BUILD_ID.test(id) ? this.read(id + BUILD, buildSchema) : undefined;
  }

  image(hash: string): Image | undefined {
    const image = this.read(hash + IMAGE, imageSchema);
    return image && sha256(bytecodeOf(image)) === hash ? image : undefined;
  }

  /** A build, if its image is there too. */
  whole(id: string | undefined): { build: Build; image: Image } | undefined {
    const build = this.build(id);
    const image = build && this.image(build.image);
    return build && image && { build, image };
  }

  /** Those in its own folder, the one that was kept last first. */
  builds(): Build[] {
    const keptAtMs = (name: string): number => statSync(join(this.folder, name)).mtimeMs;
    const names = this.names().filter((name) => name.endsWith(BUILD));
    return names.sort((a, b) => keptAtMs(b) - keptAtMs(a)).flatMap((name) => this.read(name, buildSchema) ?? []);
  }

  keepOnly(ids: (string | undefined)[]): void {
    const builds = ids.flatMap((id) => this.build(id) ?? []);
    const kept = builds.flatMap(({ id, image }) => [id + BUILD, image + IMAGE]);
    for (const name of this.names()) if (!kept.includes(name)) rmSync(join(this.folder, name));
  }

  private names(): string[] {
    return existsSync(this.folder) ? readdirSync(this.folder) : [];
  }

  private read<T>(name: string, schema: z.ZodType<T>): T | undefined {
    for (const folder of [this.folder, ...this.others]) {
      try {
        return schema.parse(JSON.parse(readTextIfAny(join(folder, name)) ?? ""));
      } catch {
        // It may be whole in the next.
      }
    }
    return undefined;
  }
}
