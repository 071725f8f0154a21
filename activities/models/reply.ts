import { type JsonObject, parseJson } from "../../core/json.ts";
import { type ModelConnection, providerOf } from "../../core/models.ts";
import type { TokenCounts } from "../../core/usage.ts";
import { BrokeOff } from "./faults.ts";
import { type ModelCall, ModelError, type ModelRequest, type Reply } from "./model.ts";
import { splitThinkTags } from "./think-tags.ts";

const MAX_LENGTH = 4_000_000;
const MAX_CALLS = 100;

export type CallDraft = Omit<ModelCall, "cutOff">;

type Parts = {
  calls: CallDraft[];
  /** Absent if the reply broke off. */
  ending: Reply["ending"] | undefined;
  usage: Partial<TokenCounts>;
  /** What this provider needs back, if anything. */
  opaque: JsonObject | undefined;
};

/** What every protocol does with a reply as it arrives. */
export type ReplyWriter = {
  text(piece: string | null | undefined): void;
  reasoning(piece: string | null | undefined): void;
  /** How much of the answer has been passed on. */
  textLength(): number;
  /** Counts anything else that is kept against the reply's limit. */
  count(piece: string): string;
  countCall(): void;
  finish(parts: Parts): Reply;
};

export function createReplyWriter(
  model: ModelConnection,
  { onText, signal }: ModelRequest,
): ReplyWriter {
  const seen = { length: 0, calls: 0, text: 0 };
  const content = splitThinkTags((part, piece) => {
    if (part === "text") seen.text += piece.length;
    onText(part, piece);
  });

  function count(piece: string): string {
    seen.length += piece.length;
    if (seen.length <= MAX_LENGTH && seen.calls <= MAX_CALLS) return piece;
    throw new ModelError(
      "lasting",
      `The model's reply passed Rove's limit of four million characters or ${MAX_CALLS} calls.`,
    );
  }

  return {
    count,
    textLength: () => seen.text,
    text(piece) {
      if (piece) content.write(count(piece));
    },
    reasoning(piece) {
      if (piece) onText("reasoning", count(piece));
    },
    countCall() {
      seen.calls++;
      count("");
    },
    finish({ calls, ending, usage, opaque }) {
      signal.throwIfAborted();
      // With calls, the model is told that they were cut off, which serves it better than a blind retry.
      if (!ending && calls.length === 0) throw new BrokeOff();
      content.end();
      const isCutOff = (call: CallDraft): boolean =>
        ending === "length" ? parseJson(call.arguments) === undefined : ending !== "complete";
      return {
        calls: calls.map((call) => ({
          tool: call.tool,
          arguments: call.arguments,
          cutOff: isCutOff(call),
        })),
        ending: ending ?? "complete",
        ...countsOf(usage),
        ...(opaque && { opaque: { provider: providerOf(model), data: opaque } }),
      };
    },
  };
}

/** No request has no input, so a provider that says so did not count. */
function countsOf({
  inputTokens,
  outputTokens,
  ...more
}: Partial<TokenCounts>): Pick<Reply, "usage"> {
  if (!inputTokens || outputTokens === undefined) return {};
  const counted = Object.entries(more).filter(([, tokens]) => tokens);
  return { usage: { inputTokens, outputTokens, ...Object.fromEntries(counted) } };
}
