import { type Document, isMap, isScalar, parseDocument } from "yaml";
import { faultAt, lineAt, overLimit } from "./skill.ts";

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

/** Every scalar is text, so that `name: 1.10` and `description: no` mean what they say. */
function parse(yaml: string): Document.Parsed {
  return parseDocument(yaml, { schema: "failsafe", prettyErrors: false });
}

/** People write prose after a key and no quotes around it. YAML would choke on its colon, or drop all after a `#`. */
function isProse(entry: string, key: string, value: string): boolean {
  const text = value.trim();
  if (text === "" || BLOCK_SCALAR.test(text)) return false;
  const isDescription = key.toLowerCase() === "description";
  const quote = /^["']/.exec(text)?.[0];
  if (isDescription && !quote) return !/^[ \t]*\n\s*- /.test(value);
  // A quote that never closes, or a nested block that does not parse, is a mistake to point out.
  if (quote ? !text.includes(quote, 1) : /^[ \t]*[\n#]/.test(value)) return false;
  return parse(entry).errors.length > 0;
}

/** Keeps every line's number. */
function quoteProse(yaml: string): string {
  return yaml.replace(ENTRY, (entry, key: string, value: string) =>
    isProse(entry, key, value)
      ? `${key}: ${JSON.stringify(value.trim())}${value.replace(/[^\n]/g, "")}`
      : entry,
  );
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
