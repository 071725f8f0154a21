import { join } from "node:path";
import { escapeRegExp, head, plural, tail } from "../../core/text.ts";
import { isBinary } from "../../core/text-file.ts";
import { MARGIN_LENGTH, type Piece, WORK_MS } from "../../core/workspace.ts";
import {
  type Boundary,
  type Place,
  placeAt,
  Refused,
  readBytes,
  readEntries,
  reasonFor,
} from "./boundary.ts";
import { shownName } from "./list.ts";
import { refusePrivateKey } from "./read.ts";

const SEARCH_MS = WORK_MS - 2000;
const MAX_FILE_BYTES = 16 * 2 ** 20;
const MAX_MATCHES = 200;
const MAX_FOUND_LENGTH = 16_000;
/** Of a long line, this much is shown on each side of the match. */
const SIDE_LENGTH = 120;
/** So many files are read at once. */
const BATCH = 8;

/** They hold other people's code, or what tools have made. One is searched only when asked for by name. */
const DEPENDENCY_FOLDER =
  /^(node_modules|bower_components|vendor|Pods|site-packages|__pycache__|venv|\.(venv|tox|hg|svn|yarn|pnpm-store|gradle|terraform|next|nuxt|cache|\w+_cache))$/;

/** A file's matching lines, as far as anyone will be shown them. */
async function searchFile(place: Place, name: string, query: string): Promise<Piece[][]> {
  if (place.stats.size > MAX_FILE_BYTES)
    throw new Refused(`Files over ${MAX_FILE_BYTES / 2 ** 20} MiB are not searched.`);
  const bytes = await readBytes(place, 0, MAX_FILE_BYTES);
  if (isBinary(bytes)) return [];
  const text = new TextDecoder().decode(bytes);
  // Before any matching, or a refusal would itself tell what a key holds.
  refusePrivateKey(text);
  const pattern = new RegExp(escapeRegExp(query), "iu");
  if (!pattern.test(text)) return [];
  const found: Piece[][] = [];
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    const at = line.search(pattern);
    if (at < 0) continue;
    const left = tail(line.slice(0, at), SIDE_LENGTH);
    const right = head(line.slice(at), query.length + SIDE_LENGTH);
    const before = tail(line.slice(0, at - left.length), MARGIN_LENGTH);
    const after = head(line.slice(at + right.length), MARGIN_LENGTH);
    found.push([
      { text: `${shownName(name)}:${index + 1}: ${before && "…"}` },
      { before, text: left + right, after },
      { text: `${after && "…"}\n` },
    ]);
    if (found.length > MAX_MATCHES) break;
  }
  return found;
}

/** The regular files under a folder, a few at a time and the shallowest first. A link's target is found where it really is. */
async function* walk(
  boundary: Boundary,
  start: string,
  skip: (error: unknown) => [],
): AsyncGenerator<string[]> {
  const folders = [start];
  for (const folder of folders) {
    const files: string[] = [];
    for (const entry of await placeAt(folder).then(readEntries).catch(skip)) {
      const path = join(folder, entry.name);
      if (boundary.isSecret(path, entry.isFile())) continue;
      if (entry.isFile()) files.push(path);
      else if (entry.isDirectory() && !DEPENDENCY_FOLDER.test(entry.name)) folders.push(path);
    }
    // Even with none, so that the clock is looked at.
    do yield files.splice(0, BATCH);
    while (files.length > 0);
  }
}

export async function searchFiles(
  boundary: Boundary,
  { query, path = "." }: { query: string; path?: string },
  timeUp: AbortSignal = AbortSignal.timeout(SEARCH_MS),
): Promise<Piece[]> {
  const start = await boundary.find(path);
  const search = (place: Place): Promise<Piece[][]> =>
    searchFile(place, boundary.nameOf(place.path), query);
  let skipped = 0;
  const skip = (error: unknown): [] => {
    reasonFor(error);
    skipped++;
    return [];
  };

  const shown: Piece[][] = [];
  let length = 0;
  async function collect(): Promise<string | undefined> {
    const isOneFile = start.stats.isFile();
    for await (const files of isOneFile ? [[start.path]] : walk(boundary, start.path, skip)) {
      if (timeUp.aborted) return "Time ran out before all was searched. Search a narrower path.";
      const searches = files.map((file) => placeAt(file).then(search));
      const found = await Promise.all(
        isOneFile ? searches : searches.map((each) => each.catch(skip)),
      );
      for (const match of found.flat()) {
        if (shown.length >= MAX_MATCHES || length > MAX_FOUND_LENGTH)
          return "There are more matches. Search a narrower path, or for a longer text.";
        shown.push(match);
        length += match.reduce((sum, { text }) => sum + text.length, 0);
      }
    }
    return shown.length === 0 ? "No file holds that text." : undefined;
  }

  const notes = [
    await collect(),
    skipped > 0 &&
      `Left out ${plural(skipped, "path")} as unreadable, too large or holding a private key.`,
  ].filter(Boolean);
  return [...shown.flat(), { text: notes.length > 0 ? `[${notes.join(" ")}]` : "" }];
}
