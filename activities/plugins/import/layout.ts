import { isClutter } from "../../../core/folders.ts";
import type { JsonObject } from "../../../core/json.ts";
import { FailedCheck, type Format } from "../../../core/plugins/release.ts";
import { matchesPattern } from "../../../core/policy/patterns.ts";
import { toTreePath } from "../../../core/skills/find.ts";
import { isSkillFile } from "../../../core/skills/parse.ts";
import { overLimit } from "../../../core/text.ts";
import type { TreeEntry } from "../../github/git.ts";
import { checking, readObject, type Source, shown } from "./source.ts";

export type ForeignFormat = Exclude<Format, "rove">;

/** Where a plugin is in its repository, and what it says of itself. */
export type Layout = {
  format: ForeignFormat;
  /** Its folder with a last slash, or empty for the repository's root. */
  base: string;
  /** The path of its plugin.json, if only to name it. */
  file: string;
  /** What that holds. Empty without one. */
  declared: JsonObject;
};

const MANIFESTS = {
  "claude-code": ".claude-plugin/plugin.json",
  cursor: ".cursor-plugin/plugin.json",
};
const MAX_DECLARED_PATHS = 1000;
/** Each is tried on every file. */
const MAX_GLOBS = 8;

/** A marketplace's repository keeps its plugin in a folder. Claude Code needs no manifest at all. */
function findBase(source: Source, format: keyof typeof MANIFESTS): string {
  const name = MANIFESTS[format];
  if (source.find(name)) return "";
  const paths = source.entries.map(({ path }) => path);
  const hasSkills = paths.some(
    (path) => isSkillFile(path) && /^(skills\/([^/]+\/)?)?[^/]+$/.test(path),
  );
  if (format === "claude-code" && hasSkills) return "";
  const bases = paths
    .flatMap((path) => (path.endsWith(`/${name}`) ? path.slice(0, -name.length) : []))
    .filter((base) => !isClutter(base));
  const [base, second] = bases;
  if (base && !second) return base;
  const problem = base
    ? `This release holds ${bases.length} plugins (${shown(bases.join(", "))}). Rove imports a repository that holds one.`
    : `This release has no ${name}. Check its format.`;
  throw new FailedCheck("manifest", problem);
}

export async function readLayout(source: Source, format: ForeignFormat): Promise<Layout> {
  if (format === "codex-skill") return { format, base: "", file: "", declared: {} };
  const base = findBase(source, format);
  const file = base + MANIFESTS[format];
  const entry = source.find(file);
  const declared = entry ? await source.use(entry, readObject) : {};
  if (!declared) throw new FailedCheck("manifest", `${shown(file)}: ${source.leftOut.at(-1)?.why}`);
  return { format, base, file, declared };
}

/** A path that the manifest gives, from the repository's root and with no last slash. */
export function resolvePath(source: Source, { base, file }: Layout, given: string): string {
  const relative = given.replace(/^\$\{\w+_PLUGIN_ROOT\}/, ".");
  const path = (base + checking("path", () => toTreePath(relative, file))).replace(/\/$/, "");
  source.find(path);
  return path;
}

/** The manifest's value for a key that takes one item or a list. */
export function itemsOf({ declared, file }: Layout, key: string): unknown[] {
  const items = [declared[key] ?? []].flat();
  if (items.length > MAX_DECLARED_PATHS)
    throw new FailedCheck(
      "limit",
      overLimit(`${shown(file)}: ${key}`, MAX_DECLARED_PATHS, "entries"),
    );
  return items;
}

export function pathsOf(source: Source, layout: Layout, key: string): string[] {
  const items = itemsOf(layout, key);
  const paths = items.filter((item) => typeof item === "string");
  if (paths.length < items.length)
    source.leaveOut(`${layout.file}: ${key}`, "Expected a path or a list of paths.");
  if (paths.filter((path) => path.includes("*")).length > MAX_GLOBS)
    throw new FailedCheck("limit", overLimit(`${shown(layout.file)}: ${key}`, MAX_GLOBS, "globs"));
  return [...new Set(paths.map((path) => resolvePath(source, layout, path)))];
}

/** Cursor's paths may be globs. `*` stays within a name, unless the pattern has a `**`. */
export function matchesGlob(pattern: string, path: string): boolean {
  const isAsDeep = (): boolean => pattern.split("/").length === path.split("/").length;
  return (
    matchesPattern(pattern.replaceAll("**/", "*"), path) && (pattern.includes("**") || isAsDeep())
  );
}

/** Of files sorted by path, the stretch that a path or a glob could stand for. */
export function near(root: string, files: TreeEntry[]): TreeEntry[] {
  function firstFrom(path: string): number {
    let [low, high] = [0, files.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((files[middle]?.path ?? "") < path) low = middle + 1;
      else high = middle;
    }
    return low;
  }
  const [start = ""] = root.split("*", 1);
  const end = start === root && root !== "" ? `${root}/\uffff` : `${start}\uffff`;
  return files.slice(firstFrom(start), firstFrom(end));
}
