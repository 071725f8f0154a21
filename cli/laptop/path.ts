import { realpath } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute } from "node:path";
import { isWithin } from "../files.ts";

const real = (path: string): Promise<string> => realpath(path).catch(() => path);

/**
 * PATH without what `folder` brings, whose programs the server would otherwise run. The home folder
 * and those above it are no project: the person's own programs are there.
 */
export async function pathOutside(folder: string): Promise<string> {
  const [root, home] = await Promise.all([real(folder), real(homedir())]);
  const kept: string[] = [];
  for (const entry of (process.env.PATH ?? "").split(delimiter).filter(isAbsolute)) {
    const isBrought = [entry, await real(entry)].some((each) => isWithin(root, each));
    if (!isBrought || isWithin(root, home)) kept.push(entry);
  }
  // An empty PATH would stand for the current folder.
  return kept.join(delimiter) || dirname(process.execPath);
}
