import { type Node, nodesOf } from "./slack-rules.ts";

export type SlackMessage = {
  type: "message";
  channel: string;
  ts: string;
  text: string;
  thread_ts?: string;
  user?: string;
  bot_id?: string;
  blocks?: Node[];
  metadata?: { event_type: string; event_payload: Record<string, unknown> };
  [key: string]: unknown;
};

type Shown = { text?: string; blocks?: unknown };

function unescaped(text: string) {
  return text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
}

function shown(node: Node): string {
  if (node.type === "text" || node.type === "link") return String(node.text ?? node.url);
  if (node.type === "date") return String(node.fallback ?? node.timestamp);
  if (typeof node.text === "string") return unescaped(node.text);
  if (node.type === "actions") return "";
  const children = [node.label, node.text, node.fields, node.elements].flat().filter(Boolean);
  const inline = /^rich_text_(section|quote|preformatted)$/.test(node.type ?? "");
  return (children as Node[])
    .map(shown)
    .filter(Boolean)
    .join(inline ? "" : "\n");
}

/** What a reader sees, without buttons and list markers: the blocks, or `text` if there are none. */
export function textOf({ text = "", blocks }: Shown) {
  return Array.isArray(blocks) && blocks.length > 0 ? shown({ elements: blocks }) : unescaped(text);
}

export function buttonsOf({ blocks }: Shown) {
  return nodesOf(blocks)
    .filter((node) => node.type === "button")
    .map((node) => ({
      label: shown(node.text as Node),
      actionId: node.action_id as string | undefined,
      value: node.value as string | undefined,
      url: node.url as string | undefined,
    }));
}
