import { createHmac, timingSafeEqual } from "node:crypto";
import type { FastifyRequest } from "fastify";
import { Refusal } from "../../core/errors.ts";

const MAX_AGE_SECONDS = 300;

/** Gives the body's text if Slack signed it within the last five minutes. */
export function readSigned({ headers, body }: FastifyRequest, secret: string | undefined): string {
  const bytes = Buffer.isBuffer(body) ? body : Buffer.alloc(0);
  const timestamp = String(headers["x-slack-request-timestamp"]);
  const [, given] = String(headers["x-slack-signature"]).match(/^v0=([0-9a-f]{64})$/) ?? [];
  const isRecent = Math.abs(Date.now() / 1000 - Number(timestamp)) <= MAX_AGE_SECONDS;
  if (secret && given && isRecent) {
    const expected = createHmac("sha256", secret).update(`v0:${timestamp}:`).update(bytes).digest();
    if (timingSafeEqual(expected, Buffer.from(given, "hex"))) return bytes.toString();
  }
  throw new Refusal(401, "The request has no valid, recent signature by the saved signing secret.");
}
