import { z } from "zod";
import { InputError } from "../../base/errors.js";
import { quote } from "../../base/words.js";
import { BUILD_ID } from "../../flash/build-id.js";
import { buildSchema, bytecodeOf, imageSchema, sha256 } from "../../flash/shelf.js";

const DAY_MS = 24 * 3_600_000;
/** The runtime takes an image only in whole blocks of this size. */
const IMAGE_ALIGN = 32;

const id = z.string().regex(BUILD_ID);

export const buildRequest = z.strictObject({ build: buildSchema, image: imageSchema });

export const updateRequest = z.strictObject({
  /** The gateway's, and good for one request. */
  challenge: z.string(),
  /** Every board of the fleet. `flashed` is what it runs for all that the sender knows. */
  boards: z.array(z.strictObject({ device: z.string(), build: id, flashed: id.optional(), isAsked: z.boolean() })),
  isDryRun: z.boolean(),
  waitMs: z.number().min(0).max(DAY_MS),
  trialMs: z.number().min(1).max(DAY_MS),
  withoutUndo: z.boolean(),
  withoutMajority: z.boolean(),
});

export type UpdateRequest = z.infer<typeof updateRequest>;

/** A board cannot check an image before it has erased its own, so the gateway does. */
export function checkBuild({ build, image }: z.infer<typeof buildRequest>, fleet: string): void {
  const bytecode = bytecodeOf(image);
  if (build.fleet !== fleet)
    throw new InputError(`That build is for the fleet ${quote(build.fleet)}, and this gateway serves ${quote(fleet)}`);
  const isWhole = sha256(bytecode) === build.image && build.id.startsWith(build.image.slice(0, 8));
  if (!isWhole || bytecode.length === 0 || bytecode.length % IMAGE_ALIGN !== 0 || build.provision.program !== build.id)
    throw new InputError(`The image of the build ${build.id} is cut short or damaged`);
  if (build.provision.key !== "" || (build.provision.link as { wifi?: unknown } | undefined)?.wifi)
    throw new InputError("A build must hold no key and no Wi-Fi password: each board keeps its own");
}
