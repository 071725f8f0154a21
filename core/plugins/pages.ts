import { z } from "zod";
import { Approval } from "../approvals.ts";
import { OutcomeStatus } from "../calls.ts";
import { JsonObject } from "../json.ts";

export function operationToolName(pluginId: string, operationId: string): string {
  return `${pluginId}/${operationId}`;
}

/** An operation that has a button. */
export const PageAction = z.object({
  id: z.string(),
  name: z.string(),
  description: z.string(),
  inputSchema: JsonObject,
});
export type PageAction = z.infer<typeof PageAction>;

export const PluginPages = z.object({
  pluginId: z.string(),
  name: z.string(),
  description: z.string(),
  /** `content` is plain text, and `actions` are ids from the list below. */
  pages: z.array(
    z.object({
      id: z.string(),
      title: z.string(),
      content: z.string(),
      actions: z.array(z.string()),
    }),
  ),
  actions: z.array(PageAction),
});
export type PluginPages = z.infer<typeof PluginPages>;

/** One press of an action's button. It has no approval if a rule denied it. */
export const ActionRun = z.object({
  id: z.string(),
  tool: z.string(),
  input: JsonObject,
  status: z.enum(["waiting", "running", ...OutcomeStatus.options]),
  output: z.string().nullable(),
  approval: Approval.optional(),
});
export type ActionRun = z.infer<typeof ActionRun>;
