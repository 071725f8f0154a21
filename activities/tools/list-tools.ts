import { z } from "zod";
import { excerptLengthFor } from "../../core/bounded-text.ts";
import { createRanking } from "../../core/ranking.ts";
import { excerpt, plural } from "../../core/text.ts";
import { noteFoundTools } from "../../db/catalog.ts";
import type { Db } from "../../db/database.ts";
import { readCallersWindow } from "../../db/stored-texts.ts";
import { findWorkspace } from "../../db/workspaces/workspaces.ts";
import { readOnlyTool, type Tool } from "./tool.ts";
import { wireName } from "./wire-name.ts";

const MAX_FOUND = 8;
/** Room for a page's note. */
const PAGE_FRAME = 600;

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

/** As many tools from `offset` on as the model is shown whole, and always one. */
function page(all: Tool[], offset: number, maxLength: number): string {
  let text = "";
  for (const [index, tool] of all.slice(offset).entries()) {
    const entry = `${inFull(tool)}\n\n`;
    if (index > 0 && text.length + entry.length > maxLength)
      return `${text}[${plural(all.length, "tool")} in all. Search for one, or continue with offset ${offset + index}.]`;
    text += entry;
  }
  return text.trimEnd() || `[That is past the end. There are ${plural(all.length, "tool")}.]`;
}

type Tools = Record<"ownTools" | "workspaceTools" | "tools", Tool[]>;

/** How the model finds a tool when there are too many to offer at once. */
export function createListTools(db: Db, { ownTools, workspaceTools, tools }: Tools): Tool {
  const search = createRanking([...ownTools, ...workspaceTools, ...tools], ({ spec }) => spec);
  const connected = tools.length > 0 ? ` Connected: ${describeSources(tools)}.` : "";

  const listTools: Tool = readOnlyTool({
    name: "list_tools",
    description: `Lists or searches all tools, with their schemas. There may be more than you were given, and those that a search finds can be called from then on.${connected}`,
    summary: "Lists Rove's tools.",
    input: Input,
    async run({ query, offset = 0 }, { id, conversationId }) {
      const inWorkspace = (await findWorkspace(db, conversationId)) !== undefined;
      const isWithinReach = (tool: Tool): boolean => inWorkspace || !workspaceTools.includes(tool);
      if (!query) {
        const all = [...ownTools, listTools, ...workspaceTools, ...tools].filter(isWithinReach);
        const room = excerptLengthFor(await readCallersWindow(db, id)) - PAGE_FRAME;
        return { output: page(all, offset, room) };
      }
      const found = search(query).filter(isWithinReach).slice(0, MAX_FOUND);
      await noteFoundTools(
        db,
        conversationId,
        found.map(({ spec }) => spec.name),
      );
      return { output: found.map(inFull).join("\n\n") || "No tool matches. Try other words." };
    },
  });
  return listTools;
}
