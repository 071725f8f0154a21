import type { Challenge } from "../../core/mcp.ts";

/** The largest message that Rove reads from a server. */
export const MAX_MESSAGE_BYTES = 16 * 1024 * 1024;
export const TOO_LARGE = "Its answer is over the limit of 16 MB.";

type Details = {
  /** Given when an OAuth sign-in would help. */
  challenge?: Challenge;
  isAddressRefused?: boolean;
  /** The end of a program's error output, which only admins see. */
  stderr?: string;
};

/**
 * Why a request gave no result. Only one that is `lost` may have been carried out unseen. One that is
 * `answered` got the server's own error, and the others were never taken in.
 */
export class Failure extends Error {
  readonly kind: "not-sent" | "session-ended" | "answered" | "lost";
  readonly details: Details;

  constructor(kind: Failure["kind"], message: string, details: Details = {}) {
    super(message);
    this.kind = kind;
    this.details = details;
  }
}

export type Deadline = Disposable & { signal: AbortSignal; extend(): void };

/** A signal that fires with a `Failure` after this much silence. */
export function deadline(seconds: number): Deadline {
  const over = new AbortController();
  const timer = setTimeout(
    () => over.abort(new Failure("lost", `It gave no answer within ${seconds} s.`)),
    seconds * 1000,
  );
  return {
    signal: over.signal,
    extend: () => void timer.refresh(),
    [Symbol.dispose]: () => clearTimeout(timer),
  };
}
