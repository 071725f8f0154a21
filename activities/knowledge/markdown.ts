import { type Line, type Outline, toOutline } from "./outline.ts";

const FRONT_MATTER = /^\n*---[ \t]*\n(?:(?:#[^\n]*)?\n){0,50}([\w-]+:.*?)\n---[ \t]*(?:\n|$)/s;
const FENCE = /^\s*((?:(?:[-*+]|\d+[.)])\s+){0,9})(`{3,}(?!.*`)|~{3,})(.*)/;
const CODE_OR_COMMENT = /`+[^`]*`*|<!--.*?(-->|$)/g;

/** Finds the next row that passes, in linear time over all, as long as `from` only grows. */
function seeker(rows: string[], passes: (row: string) => boolean): (from: number) => number {
  let at = 0;
  return (from) => {
    at = Math.max(at, from);
    while (at < rows.length && !passes(rows[at] ?? "")) at++;
    return at;
  };
}

/** Gives a row without its comments, and takes one that runs on out of the later rows. */
function commentDropper(rows: string[]): (row: string, index: number) => string {
  const nextClosing = seeker(rows, (row) => row.includes("-->"));
  const nextBlank = seeker(rows, (row) => row.trim() === "");
  return (row, index) =>
    row.replace(CODE_OR_COMMENT, (found, closing: string | undefined, at: number) => {
      if (closing === undefined) return found;
      if (closing) return "";
      const end = nextClosing(index + 1);
      const last = rows[end];
      // One that opens within a paragraph must close in it. One that never closes is text.
      if (!last || (row.slice(0, at).trim() !== "" && nextBlank(index) < end)) return found;
      rows.fill("", index + 1, end);
      rows[end] = last.slice(last.indexOf("-->") + 3);
      return "";
    });
}

function plain(heading: string): string {
  return heading
    .replace(/\s#+\s*$|\{#[\w-]+\}/g, "")
    .replace(/\[([^\]]*)\]\([^)]*\)/g, "$1")
    .replace(/\*\*|`/g, "")
    .trim();
}

/** Keeps the source as written, less its comments, and finds only its headings. A `#` in a block of code is none. */
export function readMarkdown(source: string): Outline {
  const [matter = "", fields = ""] = FRONT_MATTER.exec(source) ?? [];
  const titleField = /^title:(.*)$/im;
  const title = titleField
    .exec(fields)?.[1]
    ?.trim()
    .replace(/^(["'])(.*)\1$/, "$2");
  // The other fields, such as an owner or tags, are worth finding too.
  const lines: Line[] = [fields.replace(titleField, "").replace(/^#.*/gm, ""), ""];
  let fence = "";
  const rows = source.slice(matter.length).split("\n");
  const dropComments = commentDropper(rows);
  for (const [index, row] of rows.entries()) {
    const [, bullets, marks = "", info = ""] = FENCE.exec(row) ?? [];
    const line: string = fence || marks ? row : dropComments(row, index);
    const [, hashes, text = ""] = /^ {0,3}(#{1,6})[ \t]+(\S.*)/.exec(line) ?? [];
    const [earlier, previous] = lines.slice(-2);
    const isUnderline = /^ {0,3}(=+|-{2,})\s*$/.test(line);
    const followsLoneLine =
      typeof previous === "string" &&
      /^[^\s>|`~*-].{0,200}$/.test(previous) &&
      (typeof earlier !== "string" || earlier.trim() === "");
    if (fence) {
      if (!bullets && marks.startsWith(fence) && info.trim() === "") fence = "";
      lines.push(line);
    } else if (hashes && line.length <= 200)
      lines.push({ level: hashes.length, text: plain(text) });
    else if (isUnderline && followsLoneLine)
      lines.splice(-1, 1, { level: line.includes("=") ? 1 : 2, text: plain(previous) });
    else {
      fence = marks;
      lines.push(line);
    }
  }
  return toOutline(lines, title);
}
