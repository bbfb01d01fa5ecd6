// Updating needs the fleet's key as well as the API's token, as changing the key does. HTTP may be plain text.
import { createHmac, timingSafeEqual } from "node:crypto";
import { z } from "zod";
import { InputError, OperationError } from "../../base/errors.js";
import { parseRequest } from "../../base/request.js";

const envelope = z.strictObject({ body: z.string(), proof: z.string().regex(/^[0-9a-f]{64}$/) });

function proofOf(key: Uint8Array, body: string): Buffer {
  return createHmac("sha256", key).update("systole update request 1\n").update(body).digest();
}

export function sign(request: object, key: Uint8Array): z.infer<typeof envelope> {
  const body = JSON.stringify(request);
  return { body, proof: proofOf(key, body).toString("hex") };
}

export function openSigned<T>(schema: z.ZodType<T>, signed: unknown, keys: Uint8Array[]): T {
  const { body, proof } = parseRequest(envelope, signed);
  if (!keys.some((key) => timingSafeEqual(proofOf(key, body), Buffer.from(proof, "hex"))))
    throw new OperationError(
      "The gateway does not have the key that is in this secrets.yaml. Use the fleet's current copy",
    );
  try {
    return parseRequest(schema, JSON.parse(body));
  } catch (error) {
    throw error instanceof SyntaxError ? new InputError("body: it is not JSON") : error;
  }
}
