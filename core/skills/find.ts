import { Refusal } from "../errors.ts";
import { isClutter } from "../folders.ts";
import { excerpt, overLimit, storable } from "../text.ts";
import { isBinary, readTextFile } from "../text-file.ts";
import { isSkillFile, parseSkill } from "./parse.ts";
import {
  MAX_FILE_BYTES,
  MAX_PATH_LENGTH,
  MAX_REFERENCE_FILES,
  MAX_SKILLS,
  type ReferenceFile,
  type Skill,
} from "./skill.ts";

export type SourceFile = { path: string; bytes: Uint8Array };

export type Found = {
  skills: Skill[];
  leftOut: { path: string; reason: string }[];
  /** The files in which a secret was masked. */
  masked: string[];
};

const MARKDOWN = /\.(md|markdown)$/i;
const ABOUT_THE_FOLDER = /(^|\/)(readme|licen[cs]e|changelog|contributing|code_of_conduct)\.\w+$/i;
const MATERIAL =
  /^(assets?|references?|templates?|_*tests?_*|testdata|fixtures?|examples?|samples?|scripts|evals)$/i;

/** The path with `/` between its parts. One that could lead out of its tree is refused. */
export function toTreePath(given: string, container = ""): string {
  const parts = given.normalize().split(/[\\/]/);
  const refuse = (problem: string): Refusal =>
    new Refusal(400, `${container && `${container}: `}${excerpt(given, 200)} ${problem}`);
  if (parts.includes("..") || /^([\\/]|[a-z]:)/i.test(given))
    throw refuse("leads out of the folder.");
  if (/[\p{Cc}\p{Bidi_Control}]/u.test(given)) throw refuse("has a control character in its name.");
  if (given.length > MAX_PATH_LENGTH)
    throw refuse(`is a path of over ${MAX_PATH_LENGTH} characters.`);
  return parts.filter((part) => part !== "" && part !== ".").join("/");
}

/** With its last slash, so that the top is the empty text. */
function folderOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/", path.length - 2) + 1);
}

function commonFolder(sorted: SourceFile[]): string {
  let folder = folderOf(sorted[0]?.path ?? "");
  while (folder && !sorted.at(-1)?.path.startsWith(folder)) folder = folderOf(folder);
  return folder;
}

function nearestRoot(roots: Set<string>, path: string): string | undefined {
  let folder = folderOf(path);
  while (folder && !roots.has(folder)) folder = folderOf(folder);
  return roots.has(folder) ? folder : undefined;
}

/** The folders that are skills. A SKILL.md among another skill's material is only a sample. */
function findRoots(files: SourceFile[]): Set<string> {
  const folders = files.flatMap(({ path }) => (isSkillFile(path) ? folderOf(path) : []));
  const roots = new Set<string>();
  for (const folder of folders.sort()) {
    const outer = nearestRoot(roots, folder);
    const between = outer === undefined ? [] : folder.slice(outer.length).split("/").slice(0, -1);
    // In `skills/templates/`, the last part is a skill's name.
    const kinds = between.length > 1 ? between.slice(0, -1) : between;
    if (!kinds.some((name) => MATERIAL.test(name))) roots.add(folder);
  }
  return roots;
}

/**
 * The skills in lone Markdown files and in trees, such as a folder or an archive. In a tree, a folder with
 * a SKILL.md is a skill, and its other text files are references. Where a tree has no SKILL.md at all,
 * each Markdown file is a skill. One fault refuses everything.
 */
export function findSkills(
  { lone = [], trees = [] }: { lone?: (SourceFile & { name?: string })[]; trees?: SourceFile[][] },
  mask: (text: string) => string = storable,
): Found {
  const found: Found = { skills: [], leftOut: [], masked: [] };
  const places = new Map<string, { path: string; body: string; isHidden: boolean }>();
  const leaveOut = (path: string, reason: string): void =>
    void found.leftOut.push({ path: mask(path), reason });

  function read({ path, bytes }: SourceFile): string {
    if (bytes.length > MAX_FILE_BYTES && !isBinary(bytes))
      throw new Refusal(413, overLimit(mask(path), MAX_FILE_BYTES, "MB"));
    const text = storable(readTextFile(mask(path), bytes));
    const masked = mask(text);
    if (masked !== text) found.masked.push(mask(path));
    return masked;
  }

  function add(
    file: SourceFile & { name?: string },
    { readFiles, isHidden = false }: { readFiles?: () => ReferenceFile[]; isHidden?: boolean } = {},
  ): void {
    const path = mask(file.path);
    const skill = parseSkill(read(file), path, file.name);
    const other = places.get(skill.name);
    // Repositories copy their skills into each agent's hidden folder.
    if (other && isHidden && (!other.isHidden || other.body === skill.body)) {
      leaveOut(folderOf(file.path), `It repeats the skill in ${other.path}.`);
      return;
    }
    if (other)
      throw new Refusal(400, `${other.path} and ${path} are both named ${skill.name}. Rename one.`);
    places.set(skill.name, { path, body: skill.body, isHidden });
    if (places.size > MAX_SKILLS) throw new Refusal(413, overLimit("This", MAX_SKILLS, "skills"));
    found.skills.push({ ...skill, files: readFiles?.() });
  }

  function readReference(root: string, file: SourceFile): ReferenceFile[] {
    const path = mask(file.path.slice(root.length));
    if (isClutter(path)) leaveOut(file.path, "It is hidden.");
    else if (file.bytes.length > MAX_FILE_BYTES && !isBinary(file.bytes))
      leaveOut(file.path, overLimit("It", MAX_FILE_BYTES, "MB"));
    else {
      try {
        return [{ path, text: read(file) }];
      } catch (error) {
        if (!(error instanceof Refusal) || error.status !== 415) throw error;
        const line = /, (line \d+), is not UTF-8/.exec(error.message)?.[1];
        leaveOut(file.path, line ? `Its ${line} is not UTF-8 text.` : "It is not UTF-8 text.");
      }
    }
    return [];
  }

  function addFolder(root: string, files: SourceFile[], isHidden: boolean): void {
    const [main, second] = files.filter(({ path }) => isSkillFile(path) && folderOf(path) === root);
    if (!main || second)
      throw new Refusal(400, `${mask(root)} has more than one SKILL.md. Keep one.`);
    const readFiles = (): ReferenceFile[] => {
      const references = files.flatMap((file) => (file === main ? [] : readReference(root, file)));
      if (references.length > MAX_REFERENCE_FILES)
        throw new Refusal(413, overLimit(mask(main.path), MAX_REFERENCE_FILES, "reference files"));
      return references;
    };
    add(main, { readFiles, isHidden });
  }

  function addTree(tree: SourceFile[]): void {
    const files = tree.toSorted((a, b) => (a.path < b.path ? -1 : 1));
    const twice = files.find(({ path }, index) => path === files[index + 1]?.path);
    if (twice) throw new Refusal(400, `${mask(twice.path)} is given twice.`);
    const roots = findRoots(files);
    const top = commonFolder(files);
    const groups = Map.groupBy(files, ({ path }) => nearestRoot(roots, path));
    const isHidden = (root: string): boolean => isClutter(root.slice(top.length));
    for (const root of [...roots].sort((a, b) => Number(isHidden(a)) - Number(isHidden(b))))
      addFolder(root, groups.get(root) ?? [], isHidden(root));
    for (const file of groups.get(undefined) ?? []) addLoose(top, file, roots.size > 0);
  }

  function addLoose(top: string, file: SourceFile, hasSkillFolders: boolean): void {
    if (hasSkillFolders) leaveOut(file.path, "It is in no folder with a SKILL.md.");
    else if (!MARKDOWN.test(file.path)) leaveOut(file.path, "It is not Markdown.");
    else if (ABOUT_THE_FOLDER.test(file.path) || isClutter(file.path.slice(top.length)))
      leaveOut(file.path, "By its name, it is not a skill.");
    else add(file);
  }

  for (const file of lone) add(file);
  for (const tree of trees) addTree(tree);
  if (found.skills.length === 0)
    throw new Refusal(400, "There is no skill in this: no SKILL.md, and no other Markdown file.");
  return found;
}
