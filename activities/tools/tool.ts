import { z } from "zod";
import type { Action, Citation, ToolSpec } from "../../core/calls.ts";
import { describeIssues, Refusal } from "../../core/errors.ts";
import { JsonObject } from "../../core/json.ts";

export type Result = {
  /** With `unknown`, the action may have happened, and `output` says only what went wrong. */
  status: "succeeded" | "failed" | "unknown";
  output: string;
  /** The documents that the output quotes, for the reply to link to. */
  citations?: Citation[];
  /** It failed because Rove had nowhere to run it, which says nothing of what it would have found. */
  isOwnTrouble?: true;
};

export type Run = {
  id: string;
  conversationId: string;
  /** When it fires, end the work and then throw. */
  signal: AbortSignal;
  /** Output as it happens. The result's own `output` is put after it. */
  write(text: string): void;
};

/**
 * A tool describes an action and performs it. Policy, approval, the claim, masking, bounds and records are
 * the door's work (`admit.ts`, then `run.ts`), so no tool can leave one out.
 */
export type Tool = {
  spec: ToolSpec;
  /** Its output is the company's own instructions. Any other tool's is marked to the model as untrusted. */
  trusted?: boolean;
  /** Just before a call runs, brings the stored definition up to date, so that a change voids its approval. */
  refresh?(signal: AbortSignal, input: JsonObject): Promise<void>;
  /** Validates and describes, changing nothing. Throws `InvalidInput`. Accepts its own action's input. */
  prepare(input: JsonObject): Promise<Action>;
  run(action: Action, run: Run): Promise<Result>;
};

/** Its message goes to the model or the editor, and says what to change. */
export class InvalidInput extends Refusal {
  constructor(message: string) {
    super(400, message);
  }
}

export function inputSchemaOf(schema: z.ZodType): JsonObject {
  const { $schema: _, ...rest } = z.toJSONSchema(schema);
  return JsonObject.parse(rest);
}

export function parseInput<T>(schema: z.ZodType<T>, given: JsonObject): T {
  // Models often write null for an option that they leave alone.
  const result = schema.safeParse(
    Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null)),
  );
  if (!result.success) throw new InvalidInput(`Invalid arguments. ${describeIssues(result.error)}`);
  return result.data;
}

/** One of Rove's own tools that changes nothing, and so needs no approval. It succeeds unless it says otherwise. */
export function readOnlyTool<Input extends JsonObject>(tool: {
  name: string;
  description: string;
  summary: string;
  input: z.ZodType<Input>;
  trusted?: boolean;
  run(input: Input, run: Run): Promise<Omit<Result, "status"> & { status?: "failed" }>;
}): Tool {
  const { name, description, summary, trusted } = tool;
  return {
    spec: { name, description, inputSchema: inputSchemaOf(tool.input) },
    trusted,
    async prepare(given) {
      const input = parseInput(tool.input, given);
      const subject = { tool: name, input, readOnly: true };
      return { tool: name, input, revision: "", summary, subject };
    },
    run: async ({ input }, run) => ({
      status: "succeeded",
      ...(await tool.run(parseInput(tool.input, input), run)),
    }),
  };
}
