/** A backup is one line of JSON, padded to a fixed length, and then pg_dump's custom archive. */
import { createHash, createHmac, randomUUID } from "node:crypto";
import { type FileHandle, open, rename, rm, stat } from "node:fs/promises";
import { dirname } from "node:path";
import type { Readable } from "node:stream";
import { z } from "zod";
import { StartError } from "../../core/errors.ts";
import { deriveKey } from "../crypto.ts";

const HEADER_BYTES = 1024;
const MAGIC = '{"roveBackup":';

const Facts = z.object({
  roveBackup: z.literal(1),
  version: z.string(),
  takenAt: z.iso.datetime(),
  installationId: z.uuid(),
  /** The latest migration that the database had. */
  migration: z.string(),
  /** The major version of the pg_dump that wrote it. No older pg_restore can read it. */
  pgDump: z.number(),
});
export type Facts = z.infer<typeof Facts>;

const Header = Facts.extend({ checksum: z.string(), signature: z.string() });

async function checksumOf(facts: Facts, archive: AsyncIterable<Uint8Array>): Promise<string> {
  const hash = createHash("sha256").update(JSON.stringify(Facts.parse(facts)));
  for await (const chunk of archive) hash.update(chunk);
  return hash.digest("hex");
}

/** A restore runs the archive's SQL, so only someone with the secret may have written it. */
function sign(secret: string, checksum: string): string {
  return createHmac("sha256", deriveKey(secret, "backup")).update(checksum).digest("hex");
}

function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException).syscall && (error as NodeJS.ErrnoException).code;
}

/** The file appears whole, on disk and readable only by its owner, or not at all. Gives its size. */
export async function writeBackup(
  file: string,
  { facts, secret, mayReplace }: { facts: Facts; secret: string; mayReplace: boolean },
  archive: () => AsyncIterable<Uint8Array>,
): Promise<number> {
  const existing = await stat(file).catch(() => undefined);
  if (existing && !existing.isFile())
    throw new StartError(`${file} is not a file; name a new file for the backup.`);
  if (existing && !mayReplace)
    throw new StartError(`${file} exists; name a new file, or add --force to replace it.`);
  const draft = `${file}.${randomUUID().slice(0, 8)}.draft`;
  try {
    await using handle = await open(draft, "wx", 0o600);
    await handle.writeFile(Buffer.alloc(HEADER_BYTES));
    const checksum = await checksumOf(facts, copying(archive(), handle));
    const header = JSON.stringify(
      Header.parse({ ...facts, checksum, signature: sign(secret, checksum) }),
    );
    await handle.write(`${header.padEnd(HEADER_BYTES - 1)}\n`, 0);
    await handle.sync();
    await rename(draft, file);
    await using folder = await open(dirname(file));
    await folder.sync();
    return (await handle.stat()).size;
  } catch (error) {
    await rm(draft, { force: true });
    if (!codeOf(error)) throw error;
    throw new StartError(`Rove cannot write ${file} (${codeOf(error)}), so there is no backup.`);
  }
}

async function* copying(
  source: AsyncIterable<Uint8Array>,
  target: FileHandle,
): AsyncGenerator<Uint8Array> {
  for await (const chunk of source) {
    await target.writeFile(chunk);
    yield chunk;
  }
}

function parseHeader(line: string): z.infer<typeof Header> | undefined {
  try {
    return Header.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}

export type Backup = AsyncDisposable & {
  facts: Facts;
  isMadeWith(secret: string): boolean;
  archive(): Readable;
};

/** Reads all of it, and refuses one that is not whole. */
export async function openBackup(file: string): Promise<Backup> {
  await using undo = new AsyncDisposableStack();
  try {
    const handle = undo.use(await open(file));
    const archive = (): Readable =>
      handle.createReadStream({ start: HEADER_BYTES, autoClose: false });
    const { buffer } = await handle.read(Buffer.alloc(HEADER_BYTES), 0, HEADER_BYTES, 0);
    const line = buffer.toString();
    if (!line.startsWith(MAGIC))
      throw new StartError(
        `${file} was not made by \`rove backup\`. If it is compressed or encrypted, undo that first.`,
      );
    if (!line.startsWith(`${MAGIC}1,`))
      throw new StartError(`${file} was made by a newer Rove; upgrade this one.`);
    const header = parseHeader(line);
    if (!header || (await checksumOf(header, archive())) !== header.checksum)
      throw new StartError(
        `${file} is damaged or incomplete; copy it again, or use another backup.`,
      );
    const held = undo.move();
    return {
      facts: Facts.parse(header),
      isMadeWith: (secret) => sign(secret, header.checksum) === header.signature,
      archive,
      [Symbol.asyncDispose]: () => held.disposeAsync(),
    };
  } catch (error) {
    if (!codeOf(error)) throw error;
    throw new StartError(`Rove cannot read ${file} (${codeOf(error)}).`);
  }
}
