import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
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
