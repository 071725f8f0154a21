import type { DomNode } from "html-to-text";

/** The converter recurses, and each tag that is never closed nests the rest of the page. */
const MAX_HEIGHT = 100;
const PERMALINK = /^[\s¶#§🔗\u200b\p{Co}]*$/u;

/** Confluence's own elements, as what they stand for. */
const KNOWN_AS = new Map([
  ["ac:plain-text-body", "pre"],
  ...["parameter", "rich-text-body", "task", "task-id", "task-status", "task-body"].map(
    (name) => [`ac:${name}`, "div"] as const,
  ),
]);

export function childrenOf(node: DomNode): DomNode[] {
  return node.children ?? [];
}

function mendNode(node: DomNode): void {
  node.name = KNOWN_AS.get(node.name ?? "") ?? node.name;
  const [, data] =
    /^\[CDATA\[(.*)\]\]$/s.exec(node.type === "comment" ? (node.data ?? "") : "") ?? [];
  if (data !== undefined) Object.assign(node, { type: "text", data });
  const isPermalink =
    node.name === "a" &&
    node.attribs?.href?.includes("#") &&
    childrenOf(node).every(({ type, data = "" }) => type === "text" && PERMALINK.test(data));
  if (isPermalink) Object.assign(node, { name: "span", children: [] });
}

/** The root's content, with the same text, in a form that the converter reads rightly. */
export function mendTree(root: DomNode): DomNode[] {
  const nodes = [root];
  for (const node of nodes) for (const child of childrenOf(node)) nodes.push(child);
  const heights = new Map<DomNode, number>();
  for (const node of nodes.reverse()) {
    mendNode(node);
    const below = childrenOf(node).reduce(
      (most, child) => Math.max(most, heights.get(child) ?? 0),
      0,
    );
    heights.set(node, below + 1);
  }
  const content: DomNode[] = [];
  const pending = childrenOf(root).toReversed();
  for (let node = pending.pop(); node; node = pending.pop()) {
    if ((heights.get(node) ?? 0) <= MAX_HEIGHT) content.push(node);
    else {
      // Left empty, a block still breaks the line.
      for (const child of childrenOf(node).toReversed()) pending.push(child);
      node.children = [];
      content.push(node);
    }
  }
  return content;
}
