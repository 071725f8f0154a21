import { isUtf8 } from "node:buffer";
import { head, tail } from "../../core/text.ts";
import { MARGIN_LENGTH, type Piece } from "../../core/workspace.ts";
import { type Place, Refused, readBytes } from "./boundary.ts";
import { holdsPrivateKey } from "./secrets.ts";

/** Longer than a private key, so that no offset can start a page behind a key's first line unnoticed. */
const SURROUNDING_BYTES = 64 * 1024;

/** Some text of a file, from the byte `start` up to `end`. */
export type FilePage = Piece & { start: number; end: number; size: number };

/** The start of the character that this byte is part of. */
function characterStart(bytes: Buffer, index: number): number {
  let start = index;
  while (start > Math.max(0, index - 3) && (bytes[start] ?? 0) >> 6 === 0b10) start--;
  return start;
}

/** Where a page that may reach `limit` ends: after a line if one ends near there, and never within a character. */
function pageEnd(bytes: Buffer, start: number, limit: number): number {
  if (limit >= bytes.length) return bytes.length;
  const lineEnd = bytes.lastIndexOf("\n", limit - 1) + 1;
  return lineEnd > limit - (limit - start) / 10 ? lineEnd : characterStart(bytes, limit);
}

export function refusePrivateKey(text: string): void {
  if (holdsPrivateKey(text))
    throw new Refused("This holds a private key, so it is neither read nor searched.");
}

export async function readPage(place: Place, offset: number, length: number): Promise<FilePage> {
  const { size } = place.stats;
  const from = Math.max(0, offset - SURROUNDING_BYTES);
  const bytes = await readBytes(place, from, offset - from + length + SURROUNDING_BYTES);
  if (offset > 0 && offset - from >= bytes.length)
    throw new Refused(`That offset is past the end. The file has ${size} bytes.`);
  refusePrivateKey(bytes.toString("latin1"));

  const start = characterStart(bytes, offset - from);
  const end = pageEnd(bytes, start, start + length);
  const page = bytes.subarray(start, end);
  if (!isUtf8(page) || page.includes(0)) throw new Refused("This is not UTF-8 text.");
  return {
    before: tail(bytes.toString("utf8", 0, start), MARGIN_LENGTH),
    text: new TextDecoder("utf-8", { ignoreBOM: offset > 0 }).decode(page).replace(/\r\n?/g, "\n"),
    after: head(bytes.toString("utf8", end), MARGIN_LENGTH),
    ...{ start: from + start, end: from + end, size },
  };
}

/** A whole file comes as it is. A page says where it stands, and how to go on. */
export function describePage({ start, end, size, ...piece }: FilePage): Piece[] {
  if (size === 0) return [{ text: "[The file is empty.]" }];
  if (start === 0 && end >= size) return [piece];
  const onward = end < size ? `Continue with offset ${end}.` : "That is the end.";
  return [piece, { text: `\n[Bytes ${start} to ${end} of ${size}. ${onward}]` }];
}
