import { createReadStream } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { join, sep } from "node:path";
import { buffer } from "node:stream/consumers";
import { isClutter, MAX_FOLDER_ENTRIES } from "../core/folders.ts";
import { CommandError } from "./errors.ts";

const CAUSES: Record<string, string> = {
  ENOENT: "There is no such file.",
  ENOTDIR: "There is no such file.",
  EISDIR: "This is a folder, not a file.",
  EACCES: "You may not read this file.",
};

export function fileName(file: string): string {
  return file === "-" ? "stdin" : file;
}

/** Whether `path` is `folder` or lies in it. Both are real paths. */
export function isWithin(folder: string, path: string): boolean {
  return join(path, sep).startsWith(join(folder, sep));
}

/** A file's bytes as they are read, or stdin's for `-`. */
export async function* readPieces(file: string): AsyncGenerator<Buffer> {
  try {
    yield* file === "-" ? process.stdin : createReadStream(file);
  } catch (error) {
    throw unreadable(fileName(file), error);
  }
}

/** Up to `length` bytes of an ordinary file. A device or a pipe may never end, so it is not opened. */
export async function readStart(file: string, length: number): Promise<Buffer<ArrayBuffer>> {
  try {
    const stats = await stat(file);
    if (stats.isFile() || stats.isDirectory())
      return await buffer(createReadStream(file, { end: length - 1 }));
  } catch (error) {
    throw unreadable(file, error);
  }
  throw new CommandError(`${file}: This is a device or a pipe; save its output to a file first.`);
}

function unreadable(name: string, error: unknown): CommandError {
  const { code = "" } = error as NodeJS.ErrnoException;
  return new CommandError(`${name}: ${CAUSES[code] ?? `It cannot be read (${code}).`}`);
}

/** A whole UTF-8 file, byte-order mark and all. */
export async function readText(file: string, maxLength: number): Promise<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
  let text = "";
  try {
    for await (const piece of readPieces(file)) {
      text += decoder.decode(piece, { stream: true });
      if (text.length > maxLength) {
        const limit = maxLength.toLocaleString("en");
        throw new CommandError(`${fileName(file)}: This is over the limit of ${limit} characters.`);
      }
    }
    return text + decoder.decode();
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    throw new CommandError(`${fileName(file)}: This is not UTF-8 text; save it as UTF-8.`);
  }
}

/**
 * The files under a folder, as sorted relative paths with `/`, without hidden entries and node_modules.
 * What a link reaches outside the folder is not the folder's to give away: `leaveOut` is told of such a
 * link, and without it the listing fails.
 */
export async function listFiles(
  folder: string,
  leaveOut: (path: string, reason: string) => void = (path, reason) => {
    throw new CommandError(`${join(folder, path)}: ${reason}`);
  },
): Promise<string[]> {
  const files: string[] = [];
  const pending = [""];
  let entries = 0;
  for (const prefix of pending) {
    const here = join(folder, prefix);
    const found = await readdir(here, { withFileTypes: true }).catch((error: unknown) => {
      throw unreadable(here, error);
    });
    for (const entry of found.filter(({ name }) => !isClutter(name))) {
      if (++entries > MAX_FOLDER_ENTRIES) {
        const limit = MAX_FOLDER_ENTRIES.toLocaleString("en");
        throw new CommandError(`${folder}: This is over the limit of ${limit} files and folders.`);
      }
      const path = prefix + entry.name;
      if (entry.isDirectory()) pending.push(`${path}/`);
      else if (entry.isFile()) files.push(path);
      else if (entry.isSymbolicLink()) {
        const target = await realpath(join(folder, path)).catch(() => "");
        if (!isWithin(await realpath(folder), target))
          leaveOut(path, "This link leads to nothing inside the folder.");
        // A linked folder's files are listed where they really are, so no loop can form.
        else if ((await stat(target)).isFile()) files.push(path);
      } else leaveOut(path, "This is a device or a pipe.");
    }
  }
  return files.sort();
}
