import type { ToolSpec } from "../../core/calls.ts";
import type { Entry, Opaque } from "../../core/history.ts";
import { mask } from "../../core/masking.ts";
import type { Abilities, ModelConnection } from "../../core/models.ts";
import { excerpt } from "../../core/text.ts";
import type { TokenCounts } from "../../core/usage.ts";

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
  /** Absent if the provider sent no counts. */
  usage?: TokenCounts;
  ending: "complete" | "length" | "filtered";
  opaque?: Opaque;
};

/** One wire protocol. Both methods throw a `ModelError` for the provider's faults, and never repeat a request as it was. */
export type Protocol = {
  /** `model` carries its abilities, from its profile or else from `describe`. */
  reply(model: ModelConnection, request: ModelRequest): Promise<Reply>;
  /** What the provider's own metadata says of the model. `describeModel` checks each field. */
  describe(
    model: ModelConnection,
    signal: AbortSignal,
  ): Promise<{ [Name in keyof Abilities]: unknown }>;
};

/** `passing` is worth a retry, `context` needs a shorter history, `images` and `filtered` one without what
 * was refused, and `lasting` needs a person. */
export class ModelError extends Error {
  readonly kind: "passing" | "context" | "images" | "filtered" | "lasting";
  readonly retryAfterMs: number | undefined;
  /** The HTTP status, if the provider turned the request down before any reply began. */
  readonly status: number | undefined;
  /** The provider's own words, which may quote the key. */
  readonly #detail: string | undefined;

  constructor(
    kind: ModelError["kind"],
    message: string,
    more: { detail?: string; retryAfterMs?: number; status?: number } = {},
  ) {
    super(message);
    this.kind = kind;
    this.retryAfterMs = more.retryAfterMs;
    this.status = more.status;
    this.#detail = more.detail;
  }

  /** Whether the provider's own words match every pattern. */
  mentions(...patterns: RegExp[]): boolean {
    return patterns.every((pattern) => pattern.test(this.#detail ?? ""));
  }

  /** What people are told. Masking comes before the cut, which could otherwise split a secret. */
  sentence(secrets: string[]): string {
    const detail = excerpt(mask(this.#detail ?? "", secrets), 300);
    return mask(this.message, secrets) + (detail && ` The provider said: ${detail}`);
  }
}
