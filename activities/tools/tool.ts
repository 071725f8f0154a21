import { z } from "zod";
import type { Action, ToolSpec } from "../../core/calls.ts";
import { describeIssues, Refusal } from "../../core/errors.ts";
import { JsonObject } from "../../core/json.ts";

export type Result = { status: "succeeded" | "failed"; output: string };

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
