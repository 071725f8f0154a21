import { type Line, type Outline, toOutline } from "./outline.ts";

const FRONT_MATTER = /^\n*---[ \t]*\n(?:(?:#[^\n]*)?\n){0,50}([\w-]+:.*?)\n---[ \t]*(?:\n|$)/s;
const FENCE = /^\s*((?:(?:[-*+]|\d+[.)])\s+){0,9})(`{3,}(?!.*`)|~{3,})(.*)/;
const CODE_OR_COMMENT = /`+[^`]*`*|<!--.*?(-->|$)/g;

/** Takes the comments out of the row at `index`, and out of the later rows that one runs on into. */
function dropComments(rows: string[], index: number, lastClosing: number): string {
  return (rows[index] ?? "").replace(
    CODE_OR_COMMENT,
    (found, closing: string | undefined, at: number, row: string) => {
      if (closing === undefined) return found;
      if (closing) return "";
      // One that opens within a paragraph must close in it. One that never closes is text.
      const isBlock = row.slice(0, at).trim() === "";
      for (let end = index + 1; end <= lastClosing; end++) {
        const later = rows[end] ?? "";
        if (!isBlock && later.trim() === "") break;
        if (!later.includes("-->")) continue;
        rows.fill("", index + 1, end);
        rows[end] = later.slice(later.indexOf("-->") + 3);
        return "";
      }
      return found;
    },
  );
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
  const lastClosing = rows.findLastIndex((row) => row.includes("-->"));
  for (const [index, row] of rows.entries()) {
    const [, bullets, marks = "", info = ""] = FENCE.exec(row) ?? [];
    const line: string = fence || marks ? row : dropComments(rows, index, lastClosing);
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
