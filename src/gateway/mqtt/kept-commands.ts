import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { z } from "zod";
import { writeFileAtomically } from "../../base/atomic-file.js";
import { InputError } from "../../base/errors.js";
import { parsePayload } from "./payload.js";

const TOPICS_MAX = 1024;

const fileSchema = z.object({ version: z.literal(1), commands: z.array(z.tuple([z.string(), z.string()])) });

const digestOf = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 32);

/**
 * The last retained command of each topic. A bridge sends it again whenever it reconnects, also after a power cut that
 * emptied this broker and restarted this gateway, so the digests are kept on disk.
 */
export class KeptCommands {
  private readonly digests: Map<string, string>;

  constructor(private readonly path: string) {
    const stored = existsSync(path) ? parsePayload(fileSchema, readFileSync(path, "utf8")) : undefined;
    this.digests = new Map(stored?.commands);
  }

  /** False if the topic's last retained command was the same. An empty payload deletes it. */
  remember(topic: string, payload: string): boolean {
    const key = digestOf(topic);
    const digest = payload === "" ? undefined : digestOf(payload);
    if (this.digests.get(key) === digest) return false;
    if (digest && !this.digests.has(key) && this.digests.size >= TOPICS_MAX)
      throw new InputError(`${TOPICS_MAX} topics have retained commands already. Publish it without "retain"`);
    if (digest) this.digests.set(key, digest);
    else this.digests.delete(key);
    writeFileAtomically(this.path, JSON.stringify({ version: 1, commands: [...this.digests] }));
    return true;
  }
}
