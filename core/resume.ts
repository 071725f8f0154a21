import { z } from "zod";
import type { Next } from "./jobs.ts";

export const MAX_JOB_DESCRIPTION_LENGTH = 50_000;

export const Resume = z.discriminatedUnion("status", [
  z.object({ status: z.literal("writing") }),
  z.object({
    status: z.literal("written"),
    markdown: z.string(),
    /** The numbers and technologies in it that no summary contains. */
    flags: z.array(z.string()),
  }),
  z.object({ status: z.literal("failed"), error: z.string() }),
]);
export type Resume = z.infer<typeof Resume>;

export type ResumeActivities = {
  /** Asks for one draft and checks it, or deletes a résumé that nobody came for. */
  writeResume(id: string): Promise<Next>;
};

export const NO_SUMMARIES =
  "You have no project summaries yet. Run /register in a project's folder first.";

export function describeFlags(flags: string[]): string {
  return `No project summary contains these, so check or remove them: ${flags.join("; ")}.`;
}
