import { z } from "zod";
import { plural } from "../../core/text.ts";
import type { ActiveSkill } from "../../db/skills/read.ts";
import { readOnlyTool, type Tool } from "../tools/tool.ts";
import { listLine } from "./instructions.ts";

const MAX_FOUND = 8;
const PAGE_SIZE = 50;

export type Search = (query: string) => ActiveSkill[];

const Input = z.strictObject({
  query: z
    .string()
    .trim()
    .max(500)
    .optional()
    .describe('A few words on the task, such as "rotate certificate". Leave it out to list all'),
  offset: z.number().int().min(0).optional().describe("Skip this many skills"),
});

export function createSearchSkills(skills: ActiveSkill[], search: Search): Tool {
  return readOnlyTool({
    name: "search_skills",
    description: "Finds the company's skills for a task, best first. It needs no approval.",
    summary: "Searches the company's skills.",
    input: Input,
    trusted: true,
    async run({ query, offset = 0 }) {
      const found = query ? search(query) : skills;
      if (found.length === 0)
        return { output: "No skill matches. Try other words, or go on without one." };
      const next = offset + (query ? MAX_FOUND : PAGE_SIZE);
      const lines = found.slice(offset, next).map((skill) => listLine(skill, query ? 500 : 100));
      const onward = next < found.length ? ` Continue with offset ${next}.` : "";
      const note = `[${plural(found.length, "skill")} in all. Read one with load_skill.${onward}]`;
      return { output: [...lines, note].join("\n") };
    },
  });
}
