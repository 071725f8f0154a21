import type { TokenCounts } from "../../core/usage.ts";
import type { Entry, Opaque } from "../../core/history.ts";
import { scrub } from "../../core/masking.ts";
import type { Abilities, ModelConnection } from "../../core/models.ts";
import { excerpt } from "../../core/text.ts";
import type { ToolSpec } from "../tools/tool.ts";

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

/** One wire protocol. Both methods throw a `ModelError` for the provider's faults, and retry none. */
export type Protocol = {
  /** `model` carries its abilities, from its profile or else from `describe`. */
  reply(model: ModelConnection, request: ModelRequest): Promise<Reply>;
  /** What the provider's own metadata says of the model. It leaves out whatever that does not say. */
  describe(model: ModelConnection, signal: AbortSignal): Promise<Abilities>;
};

/** `passing` is worth a retry, `context` needs a shorter history, `images` one without them, and `lasting` needs a person. */
export class ModelError extends Error {
  readonly kind: "passing" | "context" | "images" | "lasting";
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
