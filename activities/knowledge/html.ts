import { compile, type DomNode, type FormatCallback } from "html-to-text";
import { childrenOf, mendTree } from "./html-tree.ts";
import { type Line, type Outline, toOutline } from "./outline.ts";

/** A noncharacter, which no page has a use for. It marks the lines that were headings. */
const MARK = "\ufdd0";
/** Another, before each row, since paragraphs in its cells would part it from the row above. */
const ROW = "\ufdd1";

/** Put around the source, since only a formatter is shown the parsed page. */
const ROOT = "rove-page";

function descendantsOf(node: DomNode): DomNode[] {
  return childrenOf(node).flatMap((child) => [child, ...descendantsOf(child)]);
}

const page: FormatCallback = (element, walk, builder) => walk(mendTree(element), builder);

const heading: FormatCallback = (element, walk, builder) => {
  // A link's address is no part of a title.
  for (const node of descendantsOf(element)) if (node.name === "a") node.name = "span";
  builder.openBlock({ leadingLineBreaks: 2 });
  walk(element.children, builder);
  builder.closeBlock({
    trailingLineBreaks: 2,
    blockTransform: (text) => `\n${MARK}${element.name?.slice(1)}${text.replace(/\s+/g, " ")}`,
  });
};

/** One line, unless it holds code or lays out the page. A header is underlined as in Markdown. */
const row: FormatCallback = (element, walk, builder) => {
  const keepsLines = descendantsOf(element).some(({ name = "" }) => /^(pre|table|h\d)$/.test(name));
  const cells = element.children.filter(({ type }) => type === "tag");
  const isHeader = cells.length > 1 && cells.every(({ name }) => name === "th");
  const rule = isHeader ? `\n${"--- | ".repeat(cells.length).trim()}` : "";
  builder.openBlock({ leadingLineBreaks: 1 });
  walk(element.children, builder);
  builder.closeBlock({
    trailingLineBreaks: 1,
    blockTransform: (text) => (keepsLines ? text : ROW + text.replace(/\s+/g, " ").trim() + rule),
  });
};

const ONE_LINE = { leadingLineBreaks: 1, trailingLineBreaks: 1 };
const UNREAD = ["script", "style", "template", "noscript", "svg", "img", "nav", "title"];
/** Those that the converter would run into their neighbours. */
const BLOCKS =
  "dl dt dd details summary figure figcaption address caption fieldset legend center dialog hgroup menu option textarea".split(
    " ",
  );
const STRUCK = ["[struck out: ", "] "];
const SURROUNDED = {
  ...{ td: ["", " | "], th: ["", " | "], del: STRUCK, s: STRUCK, strike: STRUCK },
  ...{ sup: ["^(", ")"], sub: ["_", ""], button: [" ", " "] },
};

const toText = compile({
  wordwrap: false,
  baseElements: { selectors: [ROOT] },
  formatters: { page, row, outlineHeading: heading },
  selectors: [
    { selector: ROOT, format: "page" },
    { selector: "tr", format: "row" },
    ...[...UNREAD, "a.headerlink"].map((selector) => ({ selector, format: "skip" })),
    ...[1, 2, 3, 4, 5, 6].map((level) => ({ selector: `h${level}`, format: "outlineHeading" })),
    ...BLOCKS.map((selector) => ({ selector, format: "block", options: ONE_LINE })),
    ...Object.entries(SURROUNDED).map(([selector, [prefix, suffix]]) => ({
      selector,
      format: "inlineSurround",
      options: { prefix, suffix },
    })),
    { selector: "a", options: { hideLinkHrefIfSameAsText: true } },
  ],
  // Its default cuts a long page short without a word.
  limits: { maxInputLength: Number.POSITIVE_INFINITY },
});

export function readHtml(source: string): Outline {
  const [, title = ""] = /<title[^<>]*>([^<]*)/i.exec(source.split(/<body|<svg/i, 1).join()) ?? [];
  const lines = toText(`<${ROOT}>${source}`)
    .split(ROW)
    .map((part) => part.trimEnd())
    .join("\n")
    .split("\n")
    .map((line): Line => {
      const at = line.indexOf(MARK);
      if (at < 0) return line;
      const text = line.slice(at + 2).trim();
      return text && text.length <= 200 ? { level: Number(line[at + 1]) || 6, text } : text;
    });
  return toOutline(lines, toText(title).trim());
}
