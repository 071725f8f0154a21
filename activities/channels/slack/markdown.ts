import type {
  RichTextBlock,
  RichTextBlockElement,
  RichTextList,
  RichTextSection,
} from "@slack/types";
import { head } from "../../../core/text.ts";
import { type Paragraph, paragraphsOf } from "./paragraphs.ts";
import { elementsOf, escapeText, type Span, textOf } from "./rich-text.ts";

export type Rendered = { text: string; blocks: RichTextBlock[] };

// Both leave room for a footer: chat.update refuses 4,000 characters, and blocks fail near 13,000.
const MAX_TEXT = 3500;
/** Of 10,000, less the block around the paragraphs. */
const MAX_JSON = 9900;
/** The most that the space between two paragraphs takes. */
const GAP = { text: 2, json: 32 };

/** Slack documents a list's `offset`, which its typings lack. */
type Element = Exclude<RichTextBlockElement, RichTextList> | (RichTextList & { offset?: number });

type Size = { text: number; json: number };

/** One item for each Slack message, and none for blank text. Nothing in them can ping. */
export function renderMarkdown(markdown: string): Rendered[] {
  const messages: Paragraph[][] = [];
  let used: Size = { text: MAX_TEXT, json: MAX_JSON };
  for (const paragraph of paragraphsOf(markdown.toWellFormed()).flatMap(split)) {
    if (!paragraph.item && !textOf(paragraph.spans).trim()) continue;
    const size = sizeOf(paragraph);
    used = { text: used.text + size.text, json: used.json + size.json };
    if (!fits(used)) {
      messages.push([]);
      used = size;
    }
    messages.at(-1)?.push(paragraph);
  }
  return messages.map(render);
}

function render(paragraphs: Paragraph[]): Rendered {
  let text = "";
  const elements: Element[] = [];
  paragraphs.forEach((paragraph, index) => {
    const previous = paragraphs[index - 1];
    if (previous) text += previous.item && paragraph.item ? "\n" : "\n\n";
    text += plainOf(paragraph);
    append(elements, elementOf(paragraph));
  });
  return { text, blocks: [{ type: "rich_text", elements }] };
}

/** Slack leaves no space between elements, so prose is joined by blank lines, as its own editor does. */
function append(elements: Element[], next: Element): void {
  const last = elements.at(-1);
  if (last?.type === "rich_text_list" && next.type === "rich_text_list") {
    const follows =
      next.style === "bullet" || next.offset === (last.offset ?? 0) + last.elements.length;
    const alike =
      last.style === next.style && last.indent === next.indent && last.border === next.border;
    if (follows && alike) last.elements.push(...next.elements);
    else elements.push(next);
  } else if (
    (last?.type === "rich_text_section" && next.type === "rich_text_section") ||
    (last?.type === "rich_text_quote" && next.type === "rich_text_quote")
  ) {
    last.elements.push({ type: "text", text: "\n\n" }, ...next.elements);
  } else {
    if (last?.type === "rich_text_list" && next.type === "rich_text_section")
      next.elements.unshift({ type: "text", text: "\n" });
    elements.push(next);
  }
}

function elementOf({ spans, code, quoted, item }: Paragraph): Element {
  const elements = elementsOf(spans);
  const border = quoted && { border: 1 as const };
  if (code) return { type: "rich_text_preformatted", elements, ...border };
  const section: RichTextSection = { type: "rich_text_section", elements };
  if (!item) return quoted ? { type: "rich_text_quote", elements } : section;
  return {
    type: "rich_text_list",
    ...(item.number ? { style: "ordered", offset: item.number - 1 } : { style: "bullet" }),
    indent: item.indent,
    elements: [section],
    ...border,
  };
}

function plainOf({ spans, item }: Paragraph): string {
  const marker = item ? `${"  ".repeat(item.indent)}${item.number ? `${item.number}.` : "•"} ` : "";
  const words = spans.map(({ text, link }, index) =>
    link && !link.bare && spans[index + 1]?.link !== link ? `${text} (${link.url})` : text,
  );
  return escapeText(marker + words.join(""));
}

function sizeOf(paragraph: Paragraph): Size {
  return {
    text: plainOf(paragraph).length + GAP.text,
    json: JSON.stringify(elementOf(paragraph)).length + GAP.json,
  };
}

function fits({ text, json }: Size): boolean {
  return text <= MAX_TEXT && json <= MAX_JSON;
}

/** Pieces that each fit a message. Only a message's worth is looked at for each, to stay linear. */
function split(paragraph: Paragraph): Paragraph[] {
  const pieces: Paragraph[] = [];
  const rest = paragraph.spans.filter((span) => span.text).reverse();
  while (rest.length > 0) {
    const piece = (length: number): Paragraph => ({
      ...paragraph,
      item: pieces.length ? undefined : paragraph.item,
      spans: peek(rest, length),
    });
    const text = textOf(peek(rest, MAX_TEXT));
    const room = longest(text.length, (length) => fits(sizeOf(piece(length))));
    const length = room === text.length ? room : cutOf(text, room);
    // The end of a message stands for the line break.
    pieces.push(piece(room < text.length && text[length - 1] === "\n" ? length - 1 : length));
    drop(rest, length);
  }
  return pieces;
}

/** The first `length` units of spans that are stacked with the first on top. */
function peek(stack: Span[], length: number): Span[] {
  const spans: Span[] = [];
  for (
    let left = length, span = stack.at(-1);
    span && left > 0;
    span = stack.at(-1 - spans.length)
  ) {
    spans.push({ ...span, text: span.text.slice(0, left) });
    left -= span.text.length;
  }
  return spans;
}

function drop(stack: Span[], length: number): void {
  for (const { text } of peek(stack, length)) {
    const span = stack.pop();
    if (span && span.text.length > text.length)
      stack.push({ ...span, text: span.text.slice(text.length) });
  }
}

/** Never less than a character. */
function longest(most: number, allowed: (length: number) => boolean): number {
  if (allowed(most)) return most;
  let [low, high] = [Math.min(2, most), most];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (allowed(middle)) low = middle;
    else high = middle;
  }
  return low;
}

const characters = new Intl.Segmenter();

/** After the last line within `room`, or else the last word, or else the last character. */
function cutOf(text: string, room: number): number {
  const line = text.lastIndexOf("\n", room - 1);
  if (line > 0) return line + 1;
  const word = text.lastIndexOf(" ", room - 1);
  const end = word > 0 ? word + 1 : room;
  return characters.segment(text).containing(end)?.index || head(text, room).length;
}
