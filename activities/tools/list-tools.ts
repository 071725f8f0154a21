import { z } from "zod";
import { createRanking } from "../../core/ranking.ts";
import { excerpt, plural } from "../../core/text.ts";
import { noteFoundTools } from "../../db/catalog.ts";
import type { Db } from "../../db/database.ts";
import { readOnlyTool, type Tool } from "./tool.ts";
import { wireName } from "./wire-name.ts";

const MAX_FOUND = 8;
const PAGE_SIZE = 100;

const Input = z.strictObject({
  query: z
    .string()
    .trim()
    .max(500)
    .optional()
    .describe('A few words on what the tool should do, such as "create pull request"'),
  offset: z.number().int().min(0).optional().describe("With no query, skip this many tools"),
});

/** As in "github (92 tools), jira (31 tools)". */
function describeSources(tools: Tool[]): string {
  const bySource = Map.groupBy(tools, ({ spec }) => spec.name.split("/")[0]);
  const counts = [...bySource].map(([name, { length }]) => `${name} (${plural(length, "tool")})`);
  return excerpt(counts.join(", "), 700);
}

function inFull({ spec }: Tool): string {
  return `${wireName(spec.name)}: ${excerpt(spec.description, 600)}\nArguments: ${excerpt(JSON.stringify(spec.inputSchema), 1500)}`;
}

function inBrief({ spec }: Tool): string {
  return `${wireName(spec.name)}: ${excerpt(spec.description, 120)}`;
}

/** How the model finds a tool when there are too many to offer at once. */
export function createListTools(db: Db, ownTools: Tool[], tools: Tool[]): Tool {
  const all = [...ownTools, ...tools];
  const search = createRanking(all, ({ spec }) => spec);
  const connected = tools.length > 0 ? ` Connected: ${describeSources(tools)}.` : "";

  return readOnlyTool({
    name: "list_tools",
    description: `Lists or searches all tools. There may be more than you were given, and those that a search finds can be called from then on.${connected}`,
    summary: "Lists Rove's tools.",
    input: Input,
    async run({ query, offset = 0 }, { conversationId }) {
      if (!query) {
        const page = all.slice(offset, offset + PAGE_SIZE);
        if (all.length <= MAX_FOUND) return { output: page.map(inFull).join("\n\n") };
        const onward =
          offset + PAGE_SIZE < all.length ? ` Continue with offset ${offset + PAGE_SIZE}.` : "";
        const note = `[${plural(all.length, "tool")} in all. Search for one to get its arguments.${onward}]`;
        return { output: [...page.map(inBrief), note].join("\n") };
      }
      const found = search(query).slice(0, MAX_FOUND);
      await noteFoundTools(
        db,
        conversationId,
        found.map(({ spec }) => spec.name),
      );
      return { output: found.map(inFull).join("\n\n") || "No tool matches. Try other words." };
    },
  });
}
