import { posix } from "node:path";
import { Refusal } from "../../core/errors.ts";
import { formatOf } from "../../core/knowledge.ts";
import { maskWith } from "../../core/masking.ts";
import { excerpt } from "../../core/text.ts";
import { readTextFile } from "../../core/text-file.ts";
import { wordsOf } from "../../core/words.ts";
import type { Reading } from "../../db/knowledge/passages.ts";
import { readMarkdown } from "./markdown.ts";
import type { Outline } from "./outline.ts";
import { toPassages } from "./passages.ts";

export type Unread = { path: string; bytes: Uint8Array; secrets: string[] };

const MAX_TEXT_LENGTH = 10_000_000;
const MAX_PASSAGES = 20_000;
const MAX_TITLE_LENGTH = 200;

async function readOutline({ path, bytes }: Unread): Promise<Outline> {
  const format = formatOf(path);
  if (format === "pdf") return (await import("./pdf.ts")).readPdf(bytes);
  const text = readTextFile(posix.basename(path), bytes);
  if (format === "html") return (await import("./html.ts")).readHtml(text);
  if (format === "markdown") return readMarkdown(text);
  return { sections: [{ headings: [], page: null, text }] };
}

/** Whether a text is worth German stems besides the English ones. */
function isGerman(text: string): boolean {
  const signs = text.match(/\b(der|das|und|ist|nicht|werden|wird|für|eine?|auf|zu)\b/gi) ?? [];
  return signs.length > text.length / 1000;
}

function tooLong(limit: number, unit: string): Refusal {
  const most = limit.toLocaleString("en");
  return new Refusal(
    413,
    `This is over the limit of ${most} ${unit}. Split it into several files.`,
  );
}

/** Turns a file into passages. A `Refusal` says why it cannot be. */
export async function readDocument(file: Unread): Promise<Reading> {
  const outline = await readOutline(file);
  if (outline.sections.reduce((sum, { text }) => sum + text.length, 0) > MAX_TEXT_LENGTH)
    throw tooLong(MAX_TEXT_LENGTH, "characters");
  // Masking comes before any cut, which could otherwise split a secret.
  const mask = maskWith(file.secrets);
  const title = excerpt(mask(outline.title || posix.basename(file.path)), MAX_TITLE_LENGTH);
  const passages = toPassages(
    outline.sections.map(({ headings, page, text }) => ({
      page,
      headings: headings.map(mask),
      text: mask(text),
    })),
  );
  if (passages.length === 0) throw new Refusal(415, "This file has no text.");
  if (passages.length > MAX_PASSAGES) throw tooLong(MAX_PASSAGES, "passages");
  const name = file.path.replace(/\.\w+$/, "");
  return {
    title,
    problem: outline.problem ?? null,
    isGerman: isGerman(passages.map(({ text }) => text).join(" ")),
    passages: passages.map((passage) => ({
      ...passage,
      words: wordsOf(passage.text).join(" "),
      label: [...new Set(wordsOf([name, title, ...passage.headings].join(" ")))].join(" "),
    })),
  };
}
