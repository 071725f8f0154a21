import { type ModelConnection, providerOf } from "../../core/models.ts";
import { ModelError, type Reply } from "./model.ts";

/** How providers word the refusal of a field itself, as against that of its value. */
export const NOT_TAKEN =
  /unsupported|not.support|unknown|unrecogni[sz]ed|unexpected|extra.(forbidden|input|field)|not (permitted|allowed)|does not match any/i;

/** Whether the provider turned down the request's form, in words that match every pattern. */
export function isRefusal(error: unknown, ...patterns: RegExp[]): boolean {
  if (!(error instanceof ModelError) || error.kind !== "lasting") return false;
  return (error.status === 400 || error.status === 422) && error.mentions(...patterns);
}

/**
 * Learns a provider's quirks from its refusals, each given as the patterns that show it. A request
 * is made again at most once for each quirk. Quirks are kept, for the life of the process, only
 * when they led to a reply.
 */
export function createAdjuster<Quirk extends string>(
  signs: [Quirk, ...RegExp[]][],
): (
  model: ModelConnection,
  attempt: (quirks: ReadonlySet<Quirk>) => Promise<Reply>,
) => Promise<Reply> {
  const known = new Map<string, Set<Quirk>>();
  return async (model, attempt) => {
    const quirks = new Set(known.get(providerOf(model)));
    for (let learned = false; ; learned = true) {
      try {
        const reply = await attempt(quirks);
        if (learned) known.set(providerOf(model), quirks);
        return reply;
      } catch (error) {
        const sign = signs.find(
          ([quirk, ...patterns]) => !quirks.has(quirk) && isRefusal(error, ...patterns),
        );
        if (!sign) throw error;
        quirks.add(sign[0]);
      }
    }
  };
}
