import type { Section } from "./passages.ts";

export type Heading = { level: number; text: string };

/** A line of text, or a heading. */
export type Line = string | Heading;

/** What a format's reader finds in a file. */
export type Outline = { title?: string; sections: Section[]; problem?: string };

/** Without a title of its own, a document takes its opening top-level heading. */
export function toOutline(lines: Line[], ownTitle?: string): Outline {
  const first = lines.find((line) => typeof line !== "string");
  const title = ownTitle || (first?.level === 1 ? first.text : undefined);
  const sections: Section[] = [];
  let above: Heading[] = [];
  let body: string[] = [];

  function close(nextLevel: number): void {
    const last = above.at(-1);
    // A heading with nothing under it may be all that there is to say, as in a list of rules.
    const text = body.join("\n").trimEnd() || (last && last.level >= nextLevel ? last.text : "");
    const headings = above.map((heading) => heading.text).filter((each) => each !== title);
    if (text) sections.push({ headings, page: null, text });
    body = [];
  }

  for (const line of lines) {
    if (typeof line === "string") body.push(line);
    else {
      close(line.level);
      above = [...above.filter(({ level }) => level < line.level), line];
    }
  }
  close(0);
  return { title, sections };
}
