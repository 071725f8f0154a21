import { createCipheriv, createDecipheriv, hash, hkdfSync, randomBytes } from "node:crypto";

/** A separate key for each use of `ROVE_SECRET`. */
export function deriveKey(secret: string, purpose: string): Buffer {
  return Buffer.from(hkdfSync("sha256", secret, "rove", purpose, 32));
}

/** Encrypts a credential. It opens only with the same `context`, such as the address it is for. */
export function seal(secret: string, text: string, context: string): string {
  const nonce = randomBytes(12);
  const cipher = createCipheriv("aes-256-gcm", deriveKey(secret, "seal"), nonce);
  cipher.setAAD(Buffer.from(context));
  const body = Buffer.concat([cipher.update(text), cipher.final()]);
  return Buffer.concat([nonce, cipher.getAuthTag(), body]).toString("base64");
}

export function unseal(secret: string, sealed: string, context: string): string {
  const bytes = Buffer.from(sealed, "base64");
  const decipher = createDecipheriv(
    "aes-256-gcm",
    deriveKey(secret, "seal"),
    bytes.subarray(0, 12),
  );
  decipher.setAAD(Buffer.from(context)).setAuthTag(bytes.subarray(12, 28));
  return Buffer.concat([decipher.update(bytes.subarray(28)), decipher.final()]).toString();
}

/** A random bearer secret. Only its `fingerprint` is stored. */
export function newKey(prefix: string): string {
  return `${prefix}_${randomBytes(24).toString("hex")}`;
}

export function fingerprint(text: string): string {
  return hash("sha256", text);
}
