import { Refusal } from "./errors.ts";

/** Tells an image, a PDF, an archive or UTF-16 from text, even text that has a stray byte. */
export function isBinary(bytes: Uint8Array): boolean {
  const sample = new TextDecoder().decode(bytes.subarray(0, 8192), { stream: true });
  const isGarbled = sample.split("\ufffd").length - 1 > Math.max(1, sample.length / 20);
  return isGarbled || sample.slice(0, 1024).includes("\0") || sample.startsWith("%PDF-");
}

/**
 * A UTF-8 file's text, with no byte-order mark and with `\n` between lines. Anything else is refused by
 * name, unless `allowStrayBytes` lets a few become visible replacements, as suits a log.
 */
export function readTextFile(
  name: string,
  bytes: Uint8Array,
  { allowStrayBytes = false } = {},
): string {
  const refuse = (place: string): Refusal =>
    new Refusal(415, `${place} is not UTF-8 text. If it is text, save it as UTF-8.`);
  const decode = (fatal: boolean): string =>
    new TextDecoder("utf-8", { fatal }).decode(bytes).replace(/\r\n?/g, "\n");
  if (isBinary(bytes)) throw refuse(name);
  try {
    return decode(!allowStrayBytes);
  } catch {
    const [before = ""] = decode(false).split("\ufffd", 1);
    throw refuse(`${name}, line ${before.split("\n").length},`);
  }
}
