import { z } from "zod";
import { Refusal } from "./errors.ts";
import type { Image } from "./history.ts";
import { isBinary, readTextFile } from "./text-file.ts";

export const MAX_TEXT_BYTES = 10 * 2 ** 20;
/** The least that the providers take. */
export const MAX_IMAGE_BYTES = 5 * 2 ** 20;
export const MAX_ATTACHMENTS = 10;

export const Attachment = z.object({
  id: z.string(),
  name: z.string(),
  kind: z.enum(["text", "image"]),
  bytes: z.number(),
});
export type Attachment = z.infer<typeof Attachment>;

export type FileContent =
  { kind: "text"; text: string } | { kind: "image"; mediaType: Image["mediaType"] };

const SIGNATURES: [Image["mediaType"], RegExp][] = [
  ["image/png", /^\x89PNG\r\n/],
  ["image/jpeg", /^\xff\xd8\xff/],
  ["image/gif", /^GIF8[79]a/],
  ["image/webp", /^RIFF.{4}WEBP/s],
];

/** Tells what a file is by its bytes, never by its name, and refuses what no model could read. */
export function readAttachment(name: string, bytes: Uint8Array): FileContent {
  if (bytes.length === 0) throw new Refusal(400, `${name} is empty.`);
  const start = String.fromCharCode(...bytes.subarray(0, 1024));
  const mediaType = SIGNATURES.find(([, signature]) => signature.test(start))?.[0];
  const limit = mediaType ? MAX_IMAGE_BYTES : MAX_TEXT_BYTES;
  if (bytes.length > limit) {
    throw new Refusal(
      413,
      `${name} is over the limit of ${limit / 2 ** 20} MB for ${mediaType ? "an image" : "a file"}.`,
    );
  }
  if (mediaType) return { kind: "image", mediaType };
  if (isBinary(bytes)) {
    throw new Refusal(
      415,
      `${name} is not UTF-8 text, nor a PNG, JPEG, GIF or WebP image. If it is text, such as UTF-16, save it as UTF-8.`,
    );
  }
  return { kind: "text", text: readTextFile(name, bytes, { allowStrayBytes: true }) };
}
