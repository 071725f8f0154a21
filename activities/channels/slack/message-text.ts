import { isJsonObject, type Json, type JsonObject } from "../../../core/json.ts";
import { escapeText } from "./rich-text.ts";

type Names = Record<string, string>;

const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };

/** What the person wrote, from the markup that Slack makes of it. `names` are by user id. */
export function plainText(text: string, names: Names = {}): string {
  return text
    .replace(/<([^<>|]+)(?:\|([^<>]*))?>/g, (whole, target: string, label?: string) => {
      return meaningOf(target, label, names) ?? whole;
    })
    .replace(/&(?:amp|lt|gt);/g, (entity) => ENTITIES[entity] ?? entity);
}

function meaningOf(target: string, label: string | undefined, names: Names): string | undefined {
  const id = target.slice(1);
  if (target.startsWith("@"))
    return `@${Object.hasOwn(names, id) ? escapeText(names[id] ?? id) : label || id}`;
  if (target.startsWith("#")) return `#${label || id}`;
  if (target.startsWith("!")) {
    const [kind, value = ""] = id.split("^");
    if (kind === "date") return label || timeOf(value);
    return `@${(label || value || id).replace(/^@/, "")}`;
  }
  if (!/^[a-z][a-z\d+.-]*:/i.test(target)) return undefined;
  // Slack makes a link of a typed host name or address, and keeps what was typed as its label.
  const typed = target.replace(/^(?:https?:\/\/|mailto:|tel:)/, "");
  if (!label) return target;
  return label === target || label === typed ? label : `${label} (${target})`;
}

function timeOf(seconds: Json | undefined): string {
  return new Date(Number(seconds) * 1000).toJSON() ?? "";
}

/** Everything readable in a message from `conversations.replies`. An alert often has no `text`. */
export function messageText(message: unknown, names: Names = {}): string {
  return isJsonObject(message) ? plainText(markupOf(message), names).trim() : "";
}

// Everything below gives Slack's markup, so that it is all read in one way at the end.

function markupOf(message: JsonObject): string {
  const blocks = lines(objects(message.blocks).map(blockOf));
  const text = string(message.text);
  // The editor sends the same words both ways, and its `text` has the channels' names.
  const typed = objects(message.blocks).every((block) => block.type === "rich_text");
  return lines([
    typed && text && !message.bot_id ? text : withSummary(text, blocks),
    ...objects(message.attachments).map(attachmentOf),
    ...objects(message.files).map(
      (file) => `[File: ${escapeText(string(file.name) || string(file.title) || "unnamed")}]`,
    ),
  ]);
}

/** Leaves out whichever of the two says nothing that the other does not. */
function withSummary(summary: string, body: string): string {
  const covers = (whole: string, part: string): boolean => {
    const known = new Set(wordsOf(whole));
    return whole !== "" && wordsOf(part).every((word) => known.has(word));
  };
  if (covers(body, summary) || /^\[no preview available\]$/.test(summary)) return body;
  return covers(summary, body) ? summary : lines([summary, body]);
}

function wordsOf(markup: string): string[] {
  return (
    plainText(markup)
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? []
  );
}

function attachmentOf(attachment: JsonObject): string {
  const body = lines([
    string(attachment.pretext),
    string(attachment.author_name),
    linked(string(attachment.title), attachment.title_link),
    string(attachment.text),
    ...objects(attachment.fields).map((field) =>
      [string(field.title), string(field.value)].filter(Boolean).join(": "),
    ),
    ...objects(attachment.blocks).map(blockOf),
    string(attachment.footer),
    ...objects(attachment.actions).map((action) => linked(string(action.text), action.url)),
  ]);
  // A forwarded message has its words in `text`, unless it was all blocks.
  const forwarded = objects(attachment.message_blocks).flatMap(({ message }) =>
    objects(message).map(markupOf),
  );
  return withSummary(string(attachment.fallback), withSummary(lines(forwarded), body));
}

/** Where blocks and elements keep words, in reading order. Kinds that Slack adds later use them too. */
const READABLE = [
  ...["title", "subtitle", "label", "text", "body", "description", "alt_text", "fields"],
  ...["details", "output", "elements", "child_blocks", "tasks", "element", "accessory", "actions"],
];

function blockOf(block: JsonObject): string {
  const inner = (): string[] => objects(block.elements).map(blockOf);
  switch (block.type) {
    case "mrkdwn":
    case "plain_text":
      return string(block.text);
    case "text":
    case "raw_text":
    case "markdown":
      return escapeText(string(block.text));
    case "link":
      return linked(escapeText(string(block.text)), block.url);
    case "user":
      return `<@${string(block.user_id)}>`;
    case "channel":
      return `<#${string(block.channel_id)}>`;
    case "usergroup":
      return `@${string(block.usergroup_id)}`;
    case "broadcast":
      return `@${string(block.range)}`;
    case "emoji":
      return `:${string(block.name)}:`;
    case "date":
      return string(block.fallback) || timeOf(block.timestamp);
    case "rich_text_section":
      return inner().join("");
    case "rich_text_quote":
      return inner().join("").replace(/^/gm, "&gt; ");
    case "rich_text_preformatted":
      return `\`\`\`\n${inner().join("")}\n\`\`\``;
    case "rich_text_list": {
      const indent = "  ".repeat(Math.min(8, Math.max(0, Number(block.indent) || 0)));
      const first = (Number(block.offset) || 0) + 1;
      const marker = (index: number): string =>
        block.style === "ordered" ? `${first + index}.` : "•";
      return lines(inner().map((item, index) => `${indent}${marker(index)} ${item}`));
    }
    case "table":
    case "data_table":
      return lines(
        (Array.isArray(block.rows) ? block.rows : []).map((row) =>
          objects(row).map(blockOf).join(" | "),
        ),
      );
    default: {
      const words = READABLE.flatMap((key) => [
        string(block[key]),
        ...objects(block[key]).map(blockOf),
      ]);
      return linked(lines(words), block.url ?? block.title_url);
    }
  }
}

function linked(label: string, url: Json | undefined): string {
  const address = escapeText(plainText(string(url)));
  if (!address || label === address) return label;
  return label ? `${label} (${address})` : address;
}

function string(value: Json | undefined): string {
  return typeof value === "string" || typeof value === "number" ? String(value) : "";
}

function objects(value: Json | undefined): JsonObject[] {
  return (Array.isArray(value) ? value : [value]).filter(isJsonObject);
}

function lines(texts: string[]): string {
  return texts
    .map((text) => text.trimEnd())
    .filter(Boolean)
    .join("\n");
}
