import type { z } from "zod";

/** A request that Rove turns down. The message is for the person who made it. */
export class Refusal extends Error {
  override name = "Refusal";
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** A reason why Rove cannot start, as one sentence that says what to fix. */
export class StartError extends Error {
  override name = "StartError";
}

/** Names each field that is wrong, as in `timeoutSeconds: Too big: expected number to be <=3600`. */
export function describeIssues(error: z.ZodError): string {
  return error.issues
    .slice(0, 5)
    .map(({ path, message }) => (path.length > 0 ? `${path.join(".")}: ${message}` : message))
    .join("; ");
}

/**
 * What may be logged of an unexpected error. Its message is left out, because database drivers and
 * parsers quote the text that they choked on.
 */
export function errorOutline(error: unknown): { type: string; code?: string; frames: string[] } {
  if (!(error instanceof Error)) return { type: typeof error, frames: [] };
  const frames = (error.stack ?? "").replace(error.message, "").match(/(?<=^ {4}at ).+$/gm) ?? [];
  return {
    type: error.constructor.name,
    ...("code" in error && { code: String(error.code) }),
    frames: frames.slice(0, 8),
  };
}
