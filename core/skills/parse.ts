import { Refusal } from "../errors.ts";
import { excerpt, overLimit, storable } from "../text.ts";
import { type Field, readFrontmatter } from "./frontmatter.ts";
import {
  faultAt,
  lineAt,
  MAX_DESCRIPTION_LENGTH,
  MAX_FILE_BYTES,
  MAX_NAME_LENGTH,
  type Skill,
  toName,
} from "./skill.ts";

/** A heading and a first paragraph are looked for this far into a body. */
const OPENING_LENGTH = 8000;
const DERIVED_DESCRIPTION_LENGTH = 300;

export function isSkillFile(path: string): boolean {
  return /(^|\/)skill\.md$/i.test(path);
}

/** `runbooks/disk.md` and `disk/SKILL.md` both give `disk`. */
function nameInPath(path: string): string {
  const [file = "", folder = ""] = path.split("/").reverse();
  return isSkillFile(path)
    ? folder.replace(/\.(zip|skill)$/i, "")
    : file.replace(/\.(md|markdown|txt)$/i, "");
}

function readOpening(body: string): { heading: string; paragraph: string } {
  const prose = body
    .slice(0, OPENING_LENGTH)
    .replace(/^(```|~~~).*?(^\1|$(?!.))|<!--.*?(-->|$(?!.))/gms, "\n")
    .replace(/^(\S.*)\n(=+|-+)[ \t]*$/gm, "# $1");
  const headings = /^#{1,6}[ \t]+(.*)$/gm;
  const paragraph = prose
    .replace(headings, "\n")
    .split(/\n[ \t]*\n/)
    .map((block) => block.trim())
    // Pictures, badges, tables, HTML and rules describe nothing.
    .find((block) => /\p{L}/u.test(block) && !/^(\[?!\[|[<|])/.test(block));
  return { heading: headings.exec(prose)?.[1] ?? "", paragraph: paragraph ?? "" };
}

/** Frontmatter that lost its first line, or has something above it, must not pass for plain Markdown. */
function refuseStrayFrontmatter(file: string, text: string): void {
  const [top = ""] = text.slice(0, OPENING_LENGTH).split(/```|~~~/, 1);
  const stray = /^(name|description):.*\n(.+\n){0,20}?(?!\1)(name|description):/m.exec(top);
  if (stray && lineAt(text, stray.index) <= 10) {
    const problem = "Frontmatter must come first in the file, between two lines of ---.";
    throw faultAt(file, lineAt(text, stray.index), problem);
  }
}

/**
 * Reads a SKILL.md, or plain Markdown. `path` names it in every refusal. Its name is the frontmatter's,
 * or else `givenName`, the path's or the first heading's. Uploads, plugins and proposals all come here.
 */
export function parseSkill(source: string, path = "SKILL.md", givenName = ""): Skill {
  if (new TextEncoder().encode(source).length > MAX_FILE_BYTES)
    throw new Refusal(413, overLimit(path, MAX_FILE_BYTES, "MB"));
  const text = storable(source)
    .replace(/^\ufeff/, "")
    .replace(/\r\n?/g, "\n");
  const frontmatter = readFrontmatter(path, text);
  if (!frontmatter) refuseStrayFrontmatter(path, text);
  const { fields, end } = frontmatter ?? { fields: new Map<string, Field>(), end: 0 };

  function read(key: string, limit: number, tidy: (text: string) => string): string | undefined {
    const field = fields.get(key);
    if (!field) return undefined;
    if (field.text === undefined)
      throw faultAt(path, field.line, `The ${key} must be text, not a list or a map.`);
    const value = tidy(field.text);
    if (value === "") throw faultAt(path, field.line, `The ${key} needs at least one word.`);
    if (value.length > limit)
      throw faultAt(path, field.line, overLimit(`The ${key}`, limit, "characters"));
    return value;
  }

  const ownName = read("name", MAX_NAME_LENGTH, toName);
  const ownDescription = read("description", MAX_DESCRIPTION_LENGTH, (value) =>
    excerpt(storable(value), Number.POSITIVE_INFINITY),
  );
  const nameLine = fields.get("name")?.line;
  if (nameLine && !ownDescription) {
    const problem =
      'The frontmatter has no description. Add "description:" and say when to use the skill.';
    throw faultAt(path, nameLine, problem);
  }

  const firstWord = text.slice(end).search(/\S/);
  if (firstWord < 0)
    throw faultAt(
      path,
      lineAt(text, text.trimEnd().length),
      "The skill has no instructions. Write them after this line.",
    );
  const bodyStart = text.lastIndexOf("\n", end + firstWord) + 1;
  const body = text.slice(bodyStart);
  const { heading, paragraph } = readOpening(body);
  const name = ownName ?? [givenName, nameInPath(path), heading].map(toName).find(Boolean);
  if (!name)
    throw faultAt(path, 1, 'The skill has no name. Give it "name:" in frontmatter, or a heading.');
  if (name.length > MAX_NAME_LENGTH)
    throw faultAt(path, 1, overLimit("The name", MAX_NAME_LENGTH, "characters"));

  // A heading that only repeats the name tells the model nothing more.
  const opening = [toName(heading) === name ? "" : heading, paragraph].filter(Boolean).join(": ");
  return {
    name,
    description: ownDescription ?? excerpt(opening || heading || name, DERIVED_DESCRIPTION_LENGTH),
    header: text.slice(0, bodyStart),
    body,
    otherKeys: [...fields.keys()].filter((key) => key !== "name" && key !== "description"),
  };
}
