/** Requests that carry no sign-in, and prove themselves with an HMAC instead. */
import { createHmac, timingSafeEqual } from "node:crypto";

const MAX_AGE_SECONDS = 300;

export type Signature = { mac: string; prefix: string };

/** Reads `v0=HEX` and its time, which sign `v0:TIME:BODY`. Undefined if either is malformed, or it is not recent. */
export function readSignature(
  version: string,
  timestamp: unknown,
  signature: unknown,
): Signature | undefined {
  const [, mac] = String(signature).match(new RegExp(`^${version}=([0-9a-f]{64})$`)) ?? [];
  const age = Math.abs(Date.now() / 1000 - Number(timestamp));
  const isSound = mac && /^\d{10}$/.test(String(timestamp)) && age <= MAX_AGE_SECONDS;
  return isSound ? { mac, prefix: `${version}:${timestamp}:` } : undefined;
}

export function isSignedBy(
  secret: string | undefined,
  { mac, prefix }: Signature,
  bytes: Buffer,
): boolean {
  if (!secret) return false;
  const expected = createHmac("sha256", secret).update(prefix).update(bytes).digest();
  return timingSafeEqual(expected, Buffer.from(mac, "hex"));
}
