import { isUtf8 } from "node:buffer";
import { crc32 } from "node:zlib";
import { type Entry, fromBufferPromise, getFileNameLowLevel, type ZipFile } from "yauzl";
import { Refusal } from "../core/errors.ts";
import { type SourceFile, toTreePath } from "../core/skills/find.ts";
import { MAX_UNPACKED_BYTES, MAX_UPLOAD_ENTRIES } from "../core/skills/skill.ts";
import { overLimit } from "../core/text.ts";

/** What is left for all the archives of one upload together. */
export type Allowance = { entries: number; bytes: number };

const IGNORED =
  /(^|\/)(__MACOSX|\.DS_Store|\._[^/]*|Thumbs\.db|desktop\.ini|\.git|node_modules|__pycache__)(\/|$)/;
const UTF8_FLAG = 0x800;
const [FILE_TYPE, SYMLINK] = [0o170000, 0o120000];

/** macOS and `zip` write names in UTF-8 without saying so. */
function nameOf({ generalPurposeBitFlag: flags, fileNameRaw: raw, extraFields }: Entry): string {
  return getFileNameLowLevel(isUtf8(raw) ? flags | UTF8_FLAG : flags, raw, extraFields, false);
}

/** Counts the bytes as they come out, whatever size the entry claims. */
async function unpack(zip: ZipFile, entry: Entry, path: string, left: Allowance): Promise<Buffer> {
  if (((entry.externalFileAttributes >>> 16) & FILE_TYPE) === SYMLINK)
    throw new Refusal(400, `${path} is a symbolic link. Put the file itself in the archive.`);
  if (entry.isEncrypted())
    throw new Refusal(400, `${path} is encrypted. Make the archive without a password.`);
  if (!entry.canDecodeFileData())
    throw new Refusal(400, `${path} is compressed in a way that Rove cannot read. Use deflate.`);
  const pieces: Buffer[] = [];
  const tooLarge = (): Refusal =>
    new Refusal(413, overLimit(`With ${path}, the unpacked size`, MAX_UNPACKED_BYTES, "MB"));
  if (entry.uncompressedSize > left.bytes) throw tooLarge();
  for await (const piece of await zip.openReadStreamPromise(entry)) {
    left.bytes -= piece.length;
    if (left.bytes < 0) throw tooLarge();
    pieces.push(piece);
  }
  const bytes = Buffer.concat(pieces);
  if (crc32(bytes) !== entry.crc32) throw new Error("Wrong checksum");
  return bytes;
}

/** A zip's files, in memory, with `name/` before each path. Nothing is written anywhere. */
export async function readZip(
  name: string,
  archive: Buffer,
  left: Allowance,
): Promise<SourceFile[]> {
  const files: SourceFile[] = [];
  let place = name || "The archive";
  const whole = place;
  try {
    const zip = await fromBufferPromise(archive, { decodeStrings: false });
    left.entries -= zip.entryCount;
    if (left.entries < 0) throw new Refusal(413, overLimit(whole, MAX_UPLOAD_ENTRIES, "entries"));
    for await (const entry of zip.eachEntry()) {
      const given = nameOf(entry);
      const inner = toTreePath(given, name);
      if (!inner || given.endsWith("/") || IGNORED.test(inner)) continue;
      place = name ? `${name}/${inner}` : inner;
      files.push({ path: place, bytes: await unpack(zip, entry, place, left) });
      place = whole;
    }
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Refusal(400, `${place} is damaged or incomplete. Make the archive again.`);
  }
  return files;
}
