import { compile, type FormatCallback } from "html-to-text";
import { type Line, type Outline, toOutline } from "./outline.ts";

/** A noncharacter, which no page has a use for. It marks the lines that were headings. */
const MARK = "\ufdd0";

const heading: FormatCallback = (element, walk, builder) => {
  builder.openBlock({ leadingLineBreaks: 2 });
  walk(element.children, builder);
  builder.closeBlock({
    trailingLineBreaks: 2,
    blockTransform: (text) => `\n${MARK}${element.name?.slice(1)}${text.replace(/\s+/g, " ")}`,
  });
};

const ONE_LINE = { leadingLineBreaks: 1, trailingLineBreaks: 1 };
const UNREAD = ["script", "style", "template", "noscript", "svg", "img", "nav", "title"];

const toText = compile({
  wordwrap: false,
  formatters: { outlineHeading: heading },
  selectors: [
    ...UNREAD.map((selector) => ({ selector, format: "skip" })),
    ...[1, 2, 3, 4, 5, 6].map((level) => ({ selector: `h${level}`, format: "outlineHeading" })),
    ...["tr", "dt", "dd"].map((selector) => ({ selector, format: "block", options: ONE_LINE })),
    ...["td", "th"].map((selector) => ({
      selector,
      format: "inlineSurround",
      options: { prefix: "", suffix: " | " },
    })),
    { selector: "a", options: { hideLinkHrefIfSameAsText: true } },
  ],
  // Its default cuts a long page short without a word.
  limits: { maxInputLength: Number.POSITIVE_INFINITY },
});

export function readHtml(source: string): Outline {
  const [, title = ""] = /<title[^<>]*>([^<]*)/i.exec(source.split(/<body|<svg/i, 1).join()) ?? [];
  const lines = toText(source)
    .split("\n")
    .map((line): Line => {
      const at = line.indexOf(MARK);
      if (at < 0) return line;
      const text = line.slice(at + 2).trim();
      return text && text.length <= 200 ? { level: Number(line[at + 1]) || 6, text } : text;
    });
  return toOutline(lines, toText(title).trim());
}
