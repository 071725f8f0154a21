import { structuredPatch } from "diff";
import { z } from "zod";
import type { Manifest } from "./fields.ts";

const PERMISSIONS = ["capability", "server", "channel", "secret"] as const;
const CONTENTS = [
  "code",
  "operation",
  "instructions",
  "skill",
  "page",
  "setting",
  "about",
] as const;

export const Difference = z.object({
  part: z.enum([...PERMISSIONS, ...CONTENTS]),
  /** Which one, by its id, key or name. Empty for a part that a plugin has only one of. */
  name: z.string(),
  change: z.enum(["added", "removed", "changed"]),
  /** Whether it bears on what the plugin may reach or hold. These come first. */
  isPermission: z.boolean(),
  /** As `diffLines` gives it. Empty for a capability, whose name says it all. */
  diff: z.string(),
});
export type Difference = z.infer<typeof Difference>;

/** The search takes time by the square of this. */
const MAX_EDITS = 1500;

function linesOf(text: string): string[] {
  return text === "" ? [] : text.replace(/\n$/, "").split("\n");
}

/**
 * A unified diff without file headers: each line starts with `@@`, `+`, `-`, a space or, to note a
 * missing final line break, `\`. Texts that differ in over `maxEdits` lines show as replaced whole.
 */
export function diffLines(before: string, after: string, maxEdits = MAX_EDITS): string {
  if (before === after) return "";
  const options = { context: 3, maxEditLength: maxEdits };
  const patch = before && after && structuredPatch("", "", before, after, "", "", options);
  const [removed, added] = patch ? [[], []] : [linesOf(before), linesOf(after)];
  const whole = {
    oldStart: 1,
    oldLines: removed.length,
    newStart: 1,
    newLines: added.length,
    lines: [...removed.map((line) => `-${line}`), ...added.map((line) => `+${line}`)],
  };
  const range = (start: number, count: number): string => `${count ? start : start - 1},${count}`;
  return (patch ? patch.hunks : [whole])
    .flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`,
      ...lines,
    ])
    .join("\n");
}

/** One line for each value, as in `outgoing.url: "https://…"`. Quotes keep a value from forging a line. */
function outline(value: unknown, path = ""): string {
  const entries = typeof value === "object" && value !== null ? Object.entries(value) : [];
  const isPlainList = Array.isArray(value) && value.every((item) => typeof item !== "object");
  if (entries.length === 0 || isPlainList)
    return value === undefined ? "" : `${path}: ${JSON.stringify(value)}\n`;
  return entries
    .map(([key, item]) => {
      const step = /^[\w$-]+$/.test(key) ? key : JSON.stringify(key);
      return outline(item, path ? `${path}.${step}` : step);
    })
    .join("");
}

type Texts = [name: string, text: string][];

/** Everything in the manifest, as texts to compare. */
function partsOf(manifest: Manifest): Record<Difference["part"], Texts> {
  const { id, name, version, category, description, channel, execution, instructions } = manifest;
  const only = (text = ""): Texts => (text ? [["", `${text}\n`]] : []);
  return {
    capability: manifest.capabilities.map((capability) => [capability, ""]),
    server: manifest.servers.map(({ id, ...rest }) => [id, outline(rest)]),
    channel: only(outline(channel).trimEnd()),
    secret: manifest.secrets.map(({ key, ...rest }) => [key, outline(rest)]),
    code: only(execution?.source),
    operation: manifest.operations.map(({ id, ...rest }) => [id, outline(rest)]),
    instructions: only(instructions),
    skill: manifest.skills.map(({ name, markdown }) => [name, `${markdown}\n`]),
    page: manifest.pages.map(({ id, content, ...rest }) => [id, `${outline(rest)}\n${content}\n`]),
    setting: manifest.settings.map(({ key, ...rest }) => [key, outline(rest)]),
    about: [["", outline({ id, name, version, category, description })]],
  };
}

/** What activating `next` would change, permissions first. With nothing active, all of it is added. */
export function compareManifests(active: Manifest | undefined, next: Manifest): Difference[] {
  const [oldParts, newParts] = [active && partsOf(active), partsOf(next)];
  const pairs = Difference.shape.part.options.flatMap((part) => {
    const [olds, news] = [new Map(oldParts?.[part]), new Map(newParts[part])];
    return [...new Set([...news.keys(), ...olds.keys()])]
      .map((name) => ({ part, name, before: olds.get(name), after: news.get(name) }))
      .filter(({ before, after }) => before !== after);
  });
  // A thousand rewritten skills together get as much searching as one would.
  const rewritten = pairs.filter(({ before, after }) => before && after).length;
  const maxEdits = Math.ceil(MAX_EDITS / Math.sqrt(rewritten || 1));
  return pairs.map(({ part, name, before, after }) => ({
    part,
    name,
    change: before === undefined ? "added" : after === undefined ? "removed" : "changed",
    isPermission: PERMISSIONS.some((each) => each === part),
    diff: diffLines(before ?? "", after ?? "", maxEdits),
  }));
}
