import { constants, type Dirent, existsSync, type Stats } from "node:fs";
import { type FileHandle, lstat, open, readdir, readlink, realpath } from "node:fs/promises";
import { basename, join, relative, sep } from "node:path";
import { CommandError } from "../errors.ts";
import { isWithin } from "../files.ts";
import { ownFolders } from "./places.ts";
import { isInStore, isSecretPath } from "./secrets.ts";

/** A request that the terminal turns down. The message is for the model, and never names what lies outside. */
export class Refused extends CommandError {
  override name = "Refused";
}

/** A real path that has passed the boundary, and what was there when it did. */
export type Place = { path: string; stats: Stats };

const CAUSES: Record<string, string> = {
  ENOENT: "There is no such file or folder.",
  ENOTDIR: "There is no such file or folder.",
  ENAMETOOLONG: "This path is too long.",
  ELOOP: "This path goes through a symlink that cannot be followed.",
  EACCES: "The person may not read this.",
  EPERM: "The person may not read this.",
};

/** Node's own message would quote the real path. */
export function reasonFor(error: unknown): string {
  if (error instanceof Refused) return error.message;
  const { code } = error as NodeJS.ErrnoException;
  if (!code) throw error;
  return CAUSES[code] ?? `This cannot be read (${code}).`;
}

const WINDOWS_DEVICE = /^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$)/i;

/** The names in a workspace-relative path. Either slash parts them, on every system. */
export function namesIn(path: string, platform: string = process.platform): string[] {
  if (path.includes("\0")) throw new Refused("A path cannot hold a NUL byte.");
  if (/^([/\\]|[a-z]:|~([/\\]|$))/i.test(path))
    throw new Refused("Absolute paths are refused. Give a path relative to the workspace.");
  const names = path.split(/[/\\]/).filter((name) => name !== "" && name !== ".");
  if (names.includes(".."))
    throw new Refused('Paths with ".." are refused, since they may lead outside the workspace.');
  if (platform !== "win32") return names;
  if (names.some((name) => WINDOWS_DEVICE.test(name)))
    throw new Refused("This is the name of a device, not of a file.");
  if (names.some((name) => /:|[. ]$/.test(name)))
    throw new Refused("Alternate streams, and names that end in a dot or a space, are refused.");
  return names;
}

/** Linux tells where an open file really is, which no swap can falsify. */
const OPEN_FILES = process.platform === "linux" && existsSync("/proc/self/fd") && "/proc/self/fd";
/** macOS can refuse a link anywhere in the path: O_NOFOLLOW_ANY, for which Node has no name. */
const NO_LINKS = process.platform === "darwin" ? 0x2000_0000 : constants.O_NOFOLLOW;
/** A pipe that is swapped in must not block the opening. */
const OPEN_FLAGS = constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOCTTY | NO_LINKS;

const OWN_PARTS = ["postgres", "logs", "work"];

/** The only way from a requested path to the disk. */
export class Boundary {
  readonly root: string;
  readonly #ownFolders: string[];

  private constructor(root: string, own: string[]) {
    this.root = root;
    this.#ownFolders = own;
  }

  /** Takes a real path. Make one for each request, since Rove's own folders can appear at any time. */
  static async around(root: string): Promise<Boundary> {
    const own = await Promise.all(
      (await ownFolders()).map((each) => realpath(each).catch(() => each)),
    );
    // A data folder may be shared with projects, so one above the workspace counts only in part.
    const parts = (folder: string): string[] =>
      isWithin(root, folder) ? [folder] : OWN_PARTS.map((name) => join(folder, name));
    return new Boundary(root, own.flatMap(parts));
  }

  /** A path inside the workspace, as the model writes it. */
  nameOf(path: string): string {
    return relative(this.root, path).replaceAll(sep, "/");
  }

  isSecret(path: string, isFile: boolean): boolean {
    // The workspace's own name counts, in case it is a folder such as `.docker`.
    return (
      isSecretPath(`${basename(this.root)}/${this.nameOf(path)}`, isFile) ||
      isInStore(path.replaceAll(sep, "/")) ||
      this.#ownFolders.some((folder) => isWithin(folder, path))
    );
  }

  /** Goes name by name, so that a refusal never tells what exists beyond a link. */
  async find(requested: string): Promise<Place> {
    const names = namesIn(requested);
    let path = this.root;
    this.#refuseSecret(join(path, ...names));
    for (const name of names) {
      path = await realpath(join(path, name));
      if (!isWithin(this.root, path))
        throw new Refused("This path goes through a symlink that leads outside the workspace.");
      this.#refuseSecret(path);
    }
    const place = await placeAt(path);
    for (const each of [path, join(this.root, ...names)])
      this.#refuseSecret(each, place.stats.isFile());
    return place;
  }

  #refuseSecret(path: string, isFile = false): void {
    if (this.isSecret(path, isFile))
      throw new Refused("This usually holds secrets, so it is neither read nor searched.");
  }
}

/** For a real path that is known to be inside the workspace and no secret. */
export async function placeAt(path: string): Promise<Place> {
  const stats = await lstat(path);
  if (stats.isSymbolicLink()) throw changed();
  if (!stats.isFile() && !stats.isDirectory())
    throw new Refused("This is a device, a pipe or a socket, not a regular file.");
  return { path, stats };
}

function changed(): Refused {
  return new Refused("This changed while it was being opened. Try again.");
}

/** Makes sure that what was opened is what was checked, and that no folder above it has become a link. */
async function confirm({ path, stats }: Place, opened: Stats, actualPath: string): Promise<void> {
  const isSame = (other: Stats): boolean =>
    other.dev === stats.dev && other.ino === stats.ino && other.mode === stats.mode;
  if (actualPath !== path || !isSame(opened) || !isSame(await lstat(path))) throw changed();
}

async function withHandle<T>(place: Place, use: (handle: FileHandle) => Promise<T>): Promise<T> {
  await using handle = await open(place.path, OPEN_FLAGS);
  const actualPath = OPEN_FILES ? readlink(`${OPEN_FILES}/${handle.fd}`) : realpath(place.path);
  await confirm(place, ...(await Promise.all([handle.stat(), actualPath])));
  return await use(handle);
}

/** Up to `length` bytes of a regular file, from `start` on. */
export async function readBytes(place: Place, start: number, length: number): Promise<Buffer> {
  if (!place.stats.isFile())
    throw new Refused("This is a folder, not a file. List it with list_directory.");
  return withHandle(place, async (handle) => {
    const room = Buffer.alloc(Math.max(0, Math.min(length, place.stats.size - start)));
    const { bytesRead } = await handle.read(room, 0, room.length, start);
    return room.subarray(0, bytesRead);
  });
}

/** A folder's entries, in order of name. */
export async function readEntries(place: Place): Promise<Dirent[]> {
  if (!place.stats.isDirectory())
    throw new Refused("This is a file, not a folder. Read it with read_file.");
  const list = (path: string): Promise<Dirent[]> => readdir(path, { withFileTypes: true });
  const entries = OPEN_FILES
    ? await withHandle(place, ({ fd }) => list(`${OPEN_FILES}/${fd}`))
    : await list(place.path);
  await confirm(place, place.stats, await realpath(place.path));
  return entries.sort((a, b) => (a.name < b.name ? -1 : 1));
}
