import type { ToolSpec } from "../../core/calls.ts";
import type { Usage } from "../../core/events.ts";
import type { Entry, Opaque } from "../../core/history.ts";
import { scrub } from "../../core/masking.ts";
import type { ModelConnection } from "../../core/models.ts";
import { excerpt } from "../../core/text.ts";

export type ModelRequest = {
  instructions: string;
  history: Entry[];
  tools: ToolSpec[];
  /** How long the provider may send nothing at all. */
  idleMs: number;
  signal: AbortSignal;
  onText(part: "text" | "reasoning", piece: string): void;
};

/** A call as the model wrote it. One that was `cutOff` must not run, even if it happens to parse. */
export type ModelCall = { tool: string; arguments: string; cutOff: boolean };

export type Reply = {
  calls: ModelCall[];
  usage: Usage;
  ending: "complete" | "length" | "filtered";
  opaque?: Opaque;
};

/** One wire protocol. It makes a single request, and throws a `ModelError` for the provider's faults. */
export type Protocol = (model: ModelConnection, request: ModelRequest) => Promise<Reply>;

/** `passing` is worth a retry, `context` needs a shorter history, and `lasting` needs a person. */
export class ModelError extends Error {
  readonly kind: "passing" | "context" | "lasting";
  readonly retryAfterMs: number | undefined;
  /** The provider's own words, which may quote the key. */
  readonly #detail: string | undefined;

  constructor(
    kind: ModelError["kind"],
    message: string,
    more: { detail?: string; retryAfterMs?: number } = {},
  ) {
    super(message);
    this.kind = kind;
    this.retryAfterMs = more.retryAfterMs;
    this.#detail = more.detail;
  }

  /** What people are told. Masking comes before the cut, which could otherwise split a secret. */
  sentence(secrets: string[]): string {
    const detail = excerpt(scrub(this.#detail ?? "", secrets), 300);
    return scrub(this.message, secrets) + (detail && ` The provider said: ${detail}`);
  }
}
