import { Refusal, StartError } from "../core/errors.ts";

/** A reason why a command cannot go on, as a sentence that says what to do. */
export class CommandError extends Error {
  override name = "CommandError";
  /** One for each fault, where there are several. */
  readonly lines: string[];

  constructor(...lines: string[]) {
    super(lines.join(" "));
    this.lines = lines;
  }
}

/** No whole answer came back, so the request may or may not have arrived. */
export class Unreachable extends CommandError {
  override name = "Unreachable";
}

/** Whether the error's message is meant for a person. Any other error is a bug. */
export function isExpected(error: unknown): error is Error {
  return error instanceof CommandError || error instanceof Refusal || error instanceof StartError;
}
