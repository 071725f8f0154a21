import { decodeHTMLStrict } from "entities";
import type { MarkedToken, Token, Tokens } from "marked";
import stringWidth from "string-width";
import { escapeText, type Span, type Style, textOf } from "./rich-text.ts";
import { MAX_URL_LENGTH, tokensOf } from "./tokens.ts";

/** Slack's rich text does not nest, so a document is a flat run of these. */
export type Paragraph = {
  spans: Span[];
  code?: true;
  quoted: boolean;
  /** Set on a list item's first paragraph. Bullets have no number. */
  item?: { indent: number; number?: number };
};

type Within = { quoted: boolean; indent: number };

const MAX_INDENT = 8;
/** A longer cell sticks out, and does not widen every other row. */
const MAX_COLUMN_WIDTH = 60;

export function paragraphsOf(markdown: string): Paragraph[] {
  return read(tokensOf(markdown), { quoted: false, indent: 0 });
}

function read(tokens: Token[], within: Within): Paragraph[] {
  const { quoted } = within;
  return (tokens as MarkedToken[]).flatMap((token): Paragraph[] => {
    switch (token.type) {
      case "space":
      case "checkbox":
        return [];
      case "def":
        return token.href.length > MAX_URL_LENGTH ? [{ quoted, spans: [{ text: token.raw }] }] : [];
      case "heading":
        return [{ quoted, spans: spansOf(token.tokens, { style: { bold: true } }) }];
      case "hr":
        return [{ quoted, spans: [{ text: "─".repeat(16) }] }];
      case "code":
        return [{ quoted, code: true, spans: [{ text: token.text }] }];
      case "table":
        return [{ quoted, code: true, spans: joined(tableOf(token)) }];
      case "blockquote":
        return read(token.tokens, { ...within, quoted: true });
      case "list":
        return token.items.flatMap((item, index) =>
          itemOf(item, token.ordered ? Number(token.start) + index : undefined, within),
        );
      case "html":
        return [{ quoted, spans: [{ text: token.text.trimEnd() }] }];
      default:
        return [{ quoted, spans: spansOf([token]) }];
    }
  });
}

function itemOf(item: Tokens.ListItem, number: number | undefined, within: Within): Paragraph[] {
  const { quoted, indent } = within;
  const inner = read(item.tokens, { quoted, indent: Math.min(indent + 1, MAX_INDENT) });
  const end = inner.findIndex((each) => each.code || each.item || each.quoted !== quoted);
  const own = inner.splice(0, end < 0 ? inner.length : end);
  const spans = own.flatMap((each, index) => [{ text: index ? "\n" : "" }, ...each.spans]);
  if (item.task) spans.unshift({ text: item.checked ? "☑ " : "☐ " });
  // Slack cannot count from zero.
  if (number === 0) return [{ quoted, spans: joined([{ text: "0. " }, ...spans]) }, ...inner];
  const filled = joined(textOf(spans) ? spans : [{ text: " " }]);
  return [{ quoted, item: { indent, number }, spans: filled }, ...inner];
}

function spansOf(tokens: Token[], look: Omit<Span, "text"> = {}): Span[] {
  const styled = (style: Style): Omit<Span, "text"> => ({
    ...look,
    style: { ...look.style, ...style },
  });
  return joined(
    (tokens as MarkedToken[]).flatMap((token): Span[] => {
      switch (token.type) {
        case "strong":
          return spansOf(token.tokens, styled({ bold: true }));
        case "em":
          return spansOf(token.tokens, styled({ italic: true }));
        case "del":
          // One tilde is more often "about" or a home folder than a strike.
          return token.raw.startsWith("~~")
            ? spansOf(token.tokens, styled({ strike: true }))
            : [{ ...look, text: "~" }, ...spansOf(token.tokens, look), { ...look, text: "~" }];
        case "codespan":
          return [{ ...styled({ code: true }), text: token.text }];
        case "link":
        case "image":
          return linkOf(token, look);
        case "br":
          return [{ ...look, text: "\n" }];
        case "checkbox":
          return [];
        case "escape":
          return [{ ...look, text: token.text }];
        case "paragraph":
        case "text":
          return token.tokens
            ? spansOf(token.tokens, look)
            : [{ ...look, text: decodeHTMLStrict(token.raw) }];
        default:
          return [{ ...look, text: token.raw }];
      }
    }),
  );
}

function linkOf(token: Tokens.Link | Tokens.Image, look: Omit<Span, "text">): Span[] {
  const written = /^!?\[/.test(token.raw);
  const address = written ? decodeHTMLStrict(token.href) : token.href;
  const label = written ? spansOf(token.tokens, look) : [{ ...look, text: token.text }];
  // An image inside a link: the link is what was meant to be followed.
  if (look.link) return label;
  const bare = !written || !textOf(label).trim() || textOf(label) === address;
  const url = URL.parse(address)?.href.replace(/[<>| ]/g, encodeURIComponent) ?? "";
  if (!/^(?:https?|mailto):./.test(url) || escapeText(url).length > MAX_URL_LENGTH) {
    if (!written) return [{ ...look, text: token.raw }];
    return bare || !address
      ? [{ ...look, text: address || textOf(label) }]
      : [...label, { ...look, text: ` (${address})` }];
  }
  const link = { url, bare };
  if (!textOf(label).trim()) return [{ ...look, link, text: address }];
  return written ? spansOf(token.tokens, { ...look, link }) : [{ ...look, link, text: token.text }];
}

/** Joins neighbours that look alike, since each element counts against a message's size. */
function joined(spans: Span[]): Span[] {
  const result: Span[] = [];
  for (const span of spans) {
    const last = result.at(-1);
    if (last && last.style === span.style && last.link === span.link) last.text += span.text;
    else if (span.text) result.push({ ...span });
  }
  return result;
}

function tableOf({ header, rows, align }: Tokens.Table): Span[] {
  const cells = [header, ...rows].map((row) =>
    row.slice(0, row.findLastIndex((cell) => cell.text) + 1).map((cell) => {
      const spans = spansOf(cell.tokens).map(({ text, link }) => ({ text, link }));
      return { spans, width: stringWidth(textOf(spans)) };
    }),
  );
  const widths = header.map((_, column) =>
    Math.min(MAX_COLUMN_WIDTH, Math.max(1, ...cells.map((row) => row[column]?.width ?? 0))),
  );
  const lines = cells.map((row) =>
    row.flatMap(({ spans, width }, column): Span[] => {
      const room = Math.max(0, (widths[column] ?? 0) - width);
      const before = { right: room, center: room >> 1, left: 0 }[align[column] ?? "left"];
      const after = column === row.length - 1 ? 0 : room - before + 2;
      return [{ text: " ".repeat(before) }, ...spans, { text: " ".repeat(after) }];
    }),
  );
  lines.splice(1, 0, [{ text: widths.map((width) => "-".repeat(width)).join("  ") }]);
  return lines.flatMap((line, index) => [{ text: index ? "\n" : "" }, ...line]);
}
