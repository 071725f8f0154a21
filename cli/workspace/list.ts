import type { Dirent } from "node:fs";
import { join } from "node:path";
import { plural } from "../../core/text.ts";
import { type Boundary, readEntries } from "./boundary.ts";

/** In characters: short enough for a model to be shown whole. */
const MAX_LISTING_LENGTH = 16_000;

/** A name with a line break in it could pass for two. */
export function shownName(name: string): string {
  return /\p{Cc}/u.test(name) ? JSON.stringify(name) : name;
}

function describeEntry(entry: Dirent, isSecret: boolean): string {
  const name = shownName(entry.name) + (entry.isDirectory() ? "/" : "");
  if (isSecret) return `${name} (may hold secrets; cannot be read)`;
  if (entry.isSymbolicLink()) return `${name} (symlink)`;
  return entry.isFile() || entry.isDirectory() ? name : `${name} (not a regular file)`;
}

export async function listDirectory(
  boundary: Boundary,
  { path = ".", offset = 0 }: { path?: string; offset?: number },
): Promise<string> {
  const place = await boundary.find(path);
  const entries = await readEntries(place);
  const total = plural(entries.length, "name");
  let listing = "";
  for (const [index, entry] of entries.slice(offset).entries()) {
    if (listing.length > MAX_LISTING_LENGTH)
      return `${listing}[${total} in all. Continue with offset ${offset + index}.]`;
    listing += `${describeEntry(entry, boundary.isSecret(join(place.path, entry.name), entry.isFile()))}\n`;
  }
  if (entries.length === 0) return "[The folder is empty.]";
  return listing.trimEnd() || `[That offset is past the end. The folder has ${total}.]`;
}
