/** Rove's own messages. All their text is `rich_text`, in which nothing is markup. */
import type * as types from "@slack/types";
import { escapeText, literal } from "./rich-text.ts";

export type Payload = {
  text: string;
  blocks: types.AnyBlock[];
  /** The message is no longer needed. The rest is what it becomes if it cannot be deleted. */
  remove?: true;
};

export type Piece = string | types.RichTextElement[];

function elementsOf(pieces: Piece[]): types.RichTextElement[] {
  return pieces.flatMap((piece) => (typeof piece === "string" ? literal(piece) : piece));
}

export function bold(text: string): Piece {
  return literal(text, { bold: true });
}

export function code(text: string): Piece {
  return literal(text, { code: true });
}

export function link(text: string, url: string): Piece {
  return [{ type: "link", text, url }];
}

/** Each reader sees it in their own time zone. */
export function time(iso: string): Piece {
  const timestamp = Math.floor(Date.parse(iso) / 1000);
  const fallback = `${iso.slice(0, 16).replace("T", " ")} UTC`;
  return [{ type: "date", timestamp, format: "{date_short_pretty} at {time}", fallback }];
}

export function lines(...rows: Piece[][]): types.RichTextBlock {
  const pieces = rows.flatMap((row, index) => (index === 0 ? row : ["\n", ...row]));
  return {
    type: "rich_text",
    elements: [{ type: "rich_text_section", elements: elementsOf(pieces) }],
  };
}

export function codeBlock(text: string): types.RichTextBlock {
  return {
    type: "rich_text",
    elements: [{ type: "rich_text_preformatted", elements: literal(text) }],
  };
}

export function label(text: string): types.PlainTextElement {
  return { type: "plain_text", text, emoji: false };
}

export function smallPrint(text: string): types.ContextBlock {
  return { type: "context", elements: [label(escapeText(text))] };
}

export function button(
  actionId: string,
  text: string,
  value: string,
  style?: "primary" | "danger",
): types.Button {
  return { type: "button", action_id: actionId, text: label(text), value, style };
}

export function buttons(...elements: types.Button[]): types.ActionsBlock {
  return { type: "actions", elements };
}

/** Slack asks first, and sends the press only after a yes. */
export function confirmedButton(
  actionId: string,
  text: string,
  value: string,
  question: { title: string; text: string },
): types.Button {
  return {
    ...button(actionId, text, value),
    confirm: {
      title: label(question.title),
      text: label(question.text),
      confirm: label(text),
      deny: label("Back"),
      style: "danger",
    },
  };
}
