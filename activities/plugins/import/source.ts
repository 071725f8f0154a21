import { Refusal } from "../../../core/errors.ts";
import { isJsonObject, type JsonObject, parseJson } from "../../../core/json.ts";
import { FailedCheck, type LeftOut, type Provenance } from "../../../core/plugins/release.ts";
import { toTreePath } from "../../../core/skills/find.ts";
import { MAX_FILE_BYTES } from "../../../core/skills/skill.ts";
import { oneLine, overLimit, storable } from "../../../core/text.ts";
import { readTextFile } from "../../../core/text-file.ts";
import { sha256, type TreeEntry } from "../../github/git.ts";

/** Each file is a request, and GitHub allows a token 5,000 an hour. */
export const MAX_FILES = 3000;
const MAX_BYTES = 64 * 2 ** 20;
const AT_ONCE = 8;

export type Reader = (entry: TreeEntry) => Promise<Uint8Array>;

/** A commit's files, with a record of what was read and what was left out. */
export type Source = {
  /** All but the folders, sorted by path. */
  entries: TreeEntry[];
  /** Refuses a symlink or a submodule at the path or on the way to it. */
  find(path: string): TreeEntry | undefined;
  /** Reads ahead, several at a time. Past a limit it refuses before it reads any. */
  load(files: TreeEntry[]): Promise<void>;
  /** Gives the file's text to `use`. If either finds it unusable, the file is left out with their reason. */
  use<T>(file: TreeEntry, use: (text: string) => T): Promise<T | undefined>;
  leaveOut(what: string, why: string): void;
  leftOut: LeftOut[];
  /** Whether the file was read or left out. */
  isAccountedFor(path: string): boolean;
  hashes(): Provenance["files"];
};

/** A part that Rove cannot use, which leaves the rest of the plugin usable. */
export class Unusable extends Refusal {
  constructor(why: string) {
    super(422, why);
  }
}

export function isUnusable(error: unknown): error is Refusal {
  return error instanceof Refusal && !(error instanceof FailedCheck);
}

/** Runs `work`, and makes any refusal the failure of this check. */
export function checking<T>(check: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw isUnusable(error) ? new FailedCheck(check, shown(error.message, 2000)) : error;
  }
}

export function shown(text: string, length = 300): string {
  return oneLine(text, length);
}

export function readObject(text: string): JsonObject {
  const value = parseJson(text);
  // The parser's own message could quote a token.
  if (!isJsonObject(value)) throw new Unusable("It is not a valid JSON object.");
  return value;
}

export function refuseLink({ path, kind }: TreeEntry): void {
  if (kind === "symlink" || kind === "submodule")
    throw new FailedCheck("file", `${shown(path)} is a ${kind}. Rove imports only regular files.`);
}

/** The folders that lead to a path, innermost first. Each ends in a slash, but for the top, which is empty. */
export function foldersOf(path: string): string[] {
  const ends = Array.from(path.matchAll(/\//g), ({ index }) => index + 1);
  return [0, ...ends].map((end) => path.slice(0, end)).reverse();
}

export function openSource(tree: TreeEntry[], read: Reader): Source {
  const entries = tree
    .filter(({ kind }) => kind !== "folder")
    .sort((a, b) => (a.path < b.path ? -1 : 1));
  const byPath = new Map(entries.map((entry) => [entry.path, entry]));
  const loaded = new Map<string, Uint8Array>();
  const leftOut: LeftOut[] = [];
  const listed = new Set<string>();
  let bytes = 0;

  function leaveOut(what: string, why: string): void {
    listed.add(what);
    leftOut.push({ what: shown(what), why: shown(why, 600) });
  }

  async function load(files: TreeEntry[]): Promise<void> {
    for (const file of files) {
      refuseLink(file);
      checking("path", () => toTreePath(file.path));
    }
    const queue = files.filter(({ path, size }) => size <= MAX_FILE_BYTES && !loaded.has(path));
    bytes += queue.reduce((sum, { size }) => sum + size, 0);
    if (loaded.size + queue.length > MAX_FILES)
      throw new FailedCheck("limit", overLimit("The plugin", MAX_FILES, "files"));
    if (bytes > MAX_BYTES) throw new FailedCheck("limit", overLimit("The plugin", MAX_BYTES, "MB"));
    const work = async (): Promise<void> => {
      try {
        for (let file = queue.pop(); file; file = queue.pop())
          loaded.set(file.path, await read(file));
      } finally {
        queue.length = 0;
      }
    };
    await Promise.all(Array.from({ length: AT_ONCE }, work));
  }

  return {
    ...{ entries, leftOut, leaveOut, load },
    find(path) {
      for (const folder of foldersOf(`${path}/`)) {
        const entry = byPath.get(folder.slice(0, -1));
        if (entry) refuseLink(entry);
      }
      return byPath.get(path);
    },
    async use(file, use) {
      await load([file]);
      try {
        const content = loaded.get(file.path);
        if (!content) throw new Unusable(overLimit("It", MAX_FILE_BYTES, "MB"));
        return use(storable(readTextFile(file.path, content)));
      } catch (error) {
        if (!isUnusable(error)) throw error;
        leaveOut(file.path, error.message);
        return undefined;
      }
    },
    isAccountedFor: (path) => loaded.has(path) || listed.has(path),
    hashes: () =>
      entries.flatMap(({ path }) => {
        const content = loaded.get(path);
        return content ? { path, sha256: sha256(content) } : [];
      }),
  };
}
