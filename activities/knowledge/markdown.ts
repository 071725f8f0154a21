import { type Line, type Outline, toOutline } from "./outline.ts";

const FRONT_MATTER = /^\n*---[ \t]*\n([\w-]+:.*?)\n---[ \t]*(?:\n|$)/s;

function plain(heading: string): string {
  return heading
    .replace(/\s#+\s*$|\{#[\w-]+\}/g, "")
    .replace(/\[([^\]]*)\]\([^)]*\)/g, "$1")
    .replace(/\*\*|`/g, "")
    .trim();
}

/** Keeps the source as written, and finds only its headings. A `#` in a block of code is none. */
export function readMarkdown(source: string): Outline {
  const [matter = "", fields = ""] = FRONT_MATTER.exec(source) ?? [];
  const titleField = /^title:(.*)$/im;
  const title = titleField
    .exec(fields)?.[1]
    ?.trim()
    .replace(/^(["'])(.*)\1$/, "$2");
  // The other fields, such as an owner or tags, are worth finding too.
  const lines: Line[] = [fields.replace(titleField, ""), ""];
  let fence = "";
  for (const line of source.slice(matter.length).split("\n")) {
    const [, marks = "", info = ""] = /^\s*(`{3,}(?!.*`)|~{3,})(.*)/.exec(line) ?? [];
    const [, hashes, text = ""] = /^ {0,3}(#{1,6})[ \t]+(\S.*)/.exec(line) ?? [];
    const [earlier, previous] = lines.slice(-2);
    const isUnderline = /^ {0,3}(=+|-{2,})\s*$/.test(line);
    const followsLoneLine =
      typeof previous === "string" &&
      /^[^\s>|`~*-].{0,200}$/.test(previous) &&
      (typeof earlier !== "string" || earlier.trim() === "");
    if (fence) {
      if (marks.startsWith(fence) && info.trim() === "") fence = "";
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
