import { isClutter } from "../../../core/folders.ts";
import { MAX_COUNT, MAX_LENGTH } from "../../../core/plugins/limits.ts";
import type { Manifest } from "../../../core/plugins/manifest.ts";
import { FailedCheck, type Release } from "../../../core/plugins/release.ts";
import { referencedSettings } from "../../../core/plugins/settings.ts";
import { isSkillFile, parseSkill } from "../../../core/skills/parse.ts";
import { MAX_REFERENCE_FILES, type ReferenceFile } from "../../../core/skills/skill.ts";
import { overLimit } from "../../../core/text.ts";
import type { TreeEntry } from "../../github/git.ts";
import { type Layout, matchesGlob, near, pathsOf } from "./layout.ts";
import { listUnknownKeys, SCRIPT, whyComponent, whyNotText } from "./leftovers.ts";
import { foldersOf, refuseLink, type Source, shown, Unusable } from "./source.ts";

const KNOWN_KEYS = ["license", "compatibility"];

const folderOf = (path: string): string => foldersOf(path)[0] ?? "";

/** Rove would fill these in, and their author meant something else by them. */
export function refuseSettings(text: string): void {
  const [key] = referencedSettings(text);
  if (key !== undefined)
    throw new Unusable(`It holds \${settings.${key}}, and an import has no settings.`);
}

/** The SKILL.md files where the format looks for them, sorted by path. */
function findSkillFiles(source: Source, layout: Layout): TreeEntry[] {
  const { format, base } = layout;
  const candidates = source.entries.filter(
    ({ path, kind }) => kind !== "file" || isSkillFile(path),
  );

  /** A root is a skill's folder, a folder of those, a SKILL.md or a glob for any of them. */
  function under(root: string): TreeEntry[] {
    source.find(root);
    return near(root, candidates).filter(({ path }) => {
      const [folder = "", parent = folder] = foldersOf(path);
      // A link beside the skills may stand for one.
      const isLinkBeside = !isClutter(path.slice(folder.length));
      const places = isSkillFile(path)
        ? [`${path}/`, folder, parent]
        : isLinkBeside
          ? [`${path}/`, folder]
          : [];
      return places.some((place) => matchesGlob(root, place.slice(0, -1)));
    });
  }

  const declared = pathsOf(source, layout, "skills").map((root) => {
    const files = under(root);
    if (files.length === 0)
      source.leaveOut(root || ".", "It is named under skills, and has no SKILL.md.");
    return files;
  });
  const atRoot = candidates.filter(({ path }) => isSkillFile(path) && folderOf(path) === base);
  const inSkills =
    format === "cursor" && declared.length > 0
      ? []
      : under(format === "codex-skill" ? ".agents/skills" : `${base}skills`);
  const usesRoot = format === "codex-skill" || declared.length + inSkills.length === 0;
  const found = new Set([...declared.flat(), ...inSkills, ...(usesRoot ? atRoot : [])]);
  return candidates.filter((entry) => found.has(entry));
}

/** The files in a skill's folder that are worth a request. */
function chooseReferences(
  source: Source,
  layout: Layout,
  folder: string,
  files: TreeEntry[],
): TreeEntry[] {
  const chosen = files.filter((file) => {
    const path = file.path.slice(folder.length);
    // At the root, a skill shares its folder with the rest of the plugin.
    const isShared = folder === layout.base;
    if (source.isAccountedFor(file.path) || (isShared && (isClutter(path) || whyComponent(path))))
      return false;
    if (!isClutter(path)) refuseLink(file);
    const why = isClutter(path) ? "It is hidden." : whyNotText(path);
    if (why) source.leaveOut(file.path, why);
    return !why;
  });
  if (chosen.length > MAX_REFERENCE_FILES)
    throw new FailedCheck(
      "limit",
      overLimit(shown(`${folder}SKILL.md`), MAX_REFERENCE_FILES, "reference files"),
    );
  return chosen;
}

async function readReferences(
  source: Source,
  folder: string,
  files: TreeEntry[],
): Promise<ReferenceFile[]> {
  const references: ReferenceFile[] = [];
  for (const file of files) {
    await source.use(file, (text) => {
      if (text.startsWith("#!/")) throw new Unusable(SCRIPT);
      references.push({ path: file.path.slice(folder.length), text });
    });
  }
  return references;
}

/** `rootName` is for a SKILL.md that has neither a name nor a folder. */
export async function importSkills(
  source: Source,
  layout: Layout,
  rootName: string,
): Promise<Pick<Manifest, "skills"> & Pick<Release, "references">> {
  const files = findSkillFiles(source, layout);
  if (files.length > MAX_COUNT.skills)
    throw new FailedCheck("limit", overLimit("The plugin", MAX_COUNT.skills, "skills"));
  await source.load(files);
  const skills = new Map<string, { path: string; markdown: string }>();
  for (const file of files) {
    const { path } = file;
    await source.use(file, (markdown) => {
      const { name, otherKeys } = parseSkill(markdown, path, path.includes("/") ? "" : rootName);
      const other = skills.get(name);
      if (other) throw new Unusable(`${other.path} is also named ${name}.`);
      if (markdown.length > MAX_LENGTH.markdown)
        throw new Unusable(overLimit("It", MAX_LENGTH.markdown, "characters"));
      refuseSettings(markdown);
      skills.set(name, { path, markdown });
      listUnknownKeys(source, path, otherKeys, KNOWN_KEYS);
    });
  }

  const folders = new Set(files.map(({ path }) => folderOf(path)));
  const owned = Map.groupBy(source.entries, ({ path }) =>
    foldersOf(path).find((each) => folders.has(each)),
  );
  const chosen = Array.from(skills, ([skill, { path }]) => {
    const folder = folderOf(path);
    return {
      skill,
      folder,
      files: chooseReferences(source, layout, folder, owned.get(folder) ?? []),
    };
  });
  await source.load(chosen.flatMap((each) => each.files));
  const references: Release["references"] = [];
  for (const { skill, folder, files } of chosen)
    references.push({ skill, files: await readReferences(source, folder, files) });
  return {
    skills: Array.from(skills, ([name, { markdown }]) => ({ name, markdown })),
    references: references.filter((each) => each.files.length > 0),
  };
}
