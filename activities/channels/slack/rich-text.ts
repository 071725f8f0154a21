import type { RichTextLink, RichTextText } from "@slack/types";

export type Style = { bold?: true; italic?: true; strike?: true; code?: true };

/** For `text` fields, where Slack reads these three as markup. */
export function escapeText(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/**
 * Elements that show the text exactly. Slack reads no markup in them; mention syntax is parted all
 * the same, so that nothing which later joins or forwards a payload finds it whole.
 */
export function literal(text: string, style?: Style): RichTextText[] {
  return text
    .split(/(?<=<)(?=[!@#])/)
    .filter(Boolean)
    .map((piece) => ({ type: "text", text: piece, ...(style && { style }) }));
}

/** A run of text in one style. `bare` marks a link whose text is its address. */
export type Span = { text: string; style?: Style; link?: { url: string; bare: boolean } };

export function elementsOf(spans: Span[]): (RichTextText | RichTextLink)[] {
  return spans.flatMap<RichTextText | RichTextLink>(({ text, style, link }) => {
    const pieces = literal(text, style);
    return link ? pieces.map((piece) => ({ ...piece, type: "link", url: link.url })) : pieces;
  });
}

export function textOf(spans: Span[]): string {
  return spans.map((span) => span.text).join("");
}
