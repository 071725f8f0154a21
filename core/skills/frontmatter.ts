import { type Document, isMap, isScalar, parseDocument } from "yaml";
import { overLimit } from "../text.ts";
import { faultAt, lineAt } from "./skill.ts";

const MAX_LENGTH = 16_000;

/** `text` is absent for a list or a map. */
export type Field = { line: number; text: string | undefined };

export type Frontmatter = {
  /** By key, in lower case. */
  fields: Map<string, Field>;
  /** Where the rest of the file starts. */
  end: number;
};

/** A key at the margin, with its value and the indented or blank lines after it. */
const ENTRY = /(?<=^|\n)([\w-]+) *:(?=\s)([^\n]*(?:\n(?:[ \t][^\n]*|(?=\n)))*)/g;
const BLOCK_SCALAR = /^[|>][\d+-]{0,2}[ \t]*(\n|#|$)/;
const OPENING_COMMENTS = /^(\s*#(?=\s|$).*(?=\n|$))+/;
const DOUBLE_QUOTED = /^"((?:[^"]|(?<=\\)")*)"(?:\s+#.*)?$/;
/** The escapes that a program which writes YAML would put in a description. */
const MEANT_ESCAPE = /\\(["\\/n\s]|r\\n|x[\da-fA-F]{2}|[uU][\da-fA-F]{4})/g;

/** Every scalar is text, so that `name: 1.10` and `description: no` mean what they say. */
function parse(yaml: string): Document.Parsed {
  return parseDocument(yaml, { schema: "failsafe", prettyErrors: false });
}

/** In `"C:\temp\new"`, YAML would read a tab and a line break. */
function hasLiteralBackslash(text: string): boolean {
  return /\b[a-z]:\\[^\\]/i.test(text) || text.replace(MEANT_ESCAPE, "").includes("\\");
}

/**
 * People write prose after a key and no quotes around it. YAML would choke on its colon, or drop all after
 * a `#`. Gives the text that was meant, or undefined to leave the entry to YAML.
 */
function proseOf(entry: string, key: string, given: string): string | undefined {
  const isDescription = key.toLowerCase() === "description";
  const value = isDescription ? given.replace(OPENING_COMMENTS, "") : given;
  const text = value.trim();
  if (text === "" || BLOCK_SCALAR.test(text)) return undefined;
  const quote = /^["']/.exec(text)?.[0];
  if (isDescription && !quote) return /^[ \t]*\n\s*- /.test(value) ? undefined : text;
  const [, quoted = ""] = DOUBLE_QUOTED.exec(text) ?? [];
  if (hasLiteralBackslash(quoted)) return quoted.replaceAll('\\"', '"');
  // A quote that never closes is a mistake to point out, and so is a block under the name.
  if (quote ? !text.includes(quote, 1) : /^name$/i.test(key) && /^[ \t]*[\n#]/.test(value))
    return undefined;
  return parse(entry).errors.length > 0 ? text : undefined;
}

/** Keeps every line's number. */
function quoteProse(yaml: string): string {
  return yaml.replace(ENTRY, (entry, key: string, value: string) => {
    const prose = proseOf(entry, key, value);
    return prose ? `${key}: ${JSON.stringify(prose)}${value.replace(/[^\n]/g, "")}` : entry;
  });
}

/** Undefined if the text, whose lines end in `\n`, has none. */
export function readFrontmatter(file: string, text: string): Frontmatter | undefined {
  const opening = /^\s*-{3,}[ \t]*\n/.exec(text);
  if (!opening) return undefined;
  const start = opening[0].length;
  const first = lineAt(text, start) - 1;
  const closing = /(?<=^|\n)(-{3,}|\.{3})[ \t]*(\n|$)/.exec(text.slice(start));
  if (!closing)
    throw faultAt(file, first, "The frontmatter never ends. Close it with a line of ---.");
  if (closing.index > MAX_LENGTH)
    throw faultAt(file, first, overLimit("The frontmatter", MAX_LENGTH, "characters"));

  const yaml = quoteProse(text.slice(start, start + closing.index));
  const lineOf = (offset: number): number =>
    first + lineAt(yaml, Math.min(offset, yaml.trimEnd().length));
  const { errors, contents } = parse(yaml);
  const [error] = errors;
  if (error) {
    // The parser notices an open quote only at the very end.
    const open = error.code === "MISSING_CHAR" && /quote/.test(error.message);
    const entries = [...yaml.matchAll(ENTRY)].filter(({ index }) => index < error.pos[0]);
    const culprit = open ? entries.findLast(([entry]) => parse(entry).errors[0]) : undefined;
    if (culprit) throw faultAt(file, lineOf(culprit.index), "This value's quote never closes.");
    const problem = `The frontmatter is not valid YAML. ${error.message}.`;
    throw faultAt(file, lineOf(error.pos[0]), problem);
  }
  if (contents && !isMap(contents))
    throw faultAt(
      file,
      lineOf(contents.range[0]),
      'Expected a key and its value, as in "name: disk".',
    );

  const fields = new Map<string, Field>();
  for (const { key, value } of contents?.items ?? []) {
    const name = String(key).toLowerCase();
    const line = lineOf(key.range[0]);
    if (fields.has(name)) throw faultAt(file, line, "This key is given twice.");
    fields.set(name, { line, text: isScalar(value) ? String(value.value ?? "") : undefined });
  }
  return { fields, end: start + closing.index + closing[0].length };
}
