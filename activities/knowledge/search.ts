import type { Embedding, KnowledgeAdapter } from "../../core/knowledge.ts";
import { maskWith } from "../../core/masking.ts";
import { wordsOf } from "../../core/words.ts";
import { rankByMeaning, rankByWords, readHits } from "../../db/knowledge/search.ts";
import { readKnowledge } from "../../db/knowledge/status.ts";
import { readSecrets } from "../../db/secrets.ts";
import { ModelError } from "../models/model.ts";
import type { Basics } from "../services.ts";
import { connectionFor, embed } from "./embed.ts";

const MAX_WORDS = 64;
const EMBED_TIMEOUT_MS = 3000;
/** The usual constant of reciprocal rank fusion. */
const DAMPING = 60;

/** What several rankings agree on comes first. A tie goes to the earlier ranking. */
export function fuse(rankings: string[][]): string[] {
  const scores = new Map<string, number>();
  for (const ranking of rankings) {
    for (const [index, id] of ranking.entries())
      scores.set(id, (scores.get(id) ?? 0) + 1 / (DAMPING + index + 1));
  }
  return [...scores].sort(([, a], [, b]) => b - a).map(([id]) => id);
}

export function createSearch({ db, keys }: Basics): KnowledgeAdapter["search"] {
  /** Undefined if the provider is down or slow. */
  async function byMeaning(embedding: Embedding, query: string): Promise<string[] | undefined> {
    try {
      const limits = { ...embedding, timeoutMs: EMBED_TIMEOUT_MS };
      const [vector] = await embed(await connectionFor(db, keys, embedding), [query], limits);
      return vector && (await rankByMeaning(db, embedding, vector));
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      return undefined;
    }
  }

  return async (given, limit) => {
    const [secrets, { embedding }] = await Promise.all([readSecrets(db, keys), readKnowledge(db)]);
    const mask = maskWith(secrets);
    const query = mask(given);
    const [worded, meant] = await Promise.all([
      rankByWords(db, [...new Set(wordsOf(query))].slice(0, MAX_WORDS)),
      embedding ? byMeaning(embedding, query) : [],
    ]);
    // Each search's best is always shown: one that shares no word with the query would otherwise
    // lose to any number of poor passages that both searches list.
    const fused = fuse([worded, meant ?? []]);
    const kept = new Set(
      [...new Set([worded[0], meant?.[0], ...fused])].filter(Boolean).slice(0, limit),
    );
    const hits = await readHits(
      db,
      fused.filter((id) => kept.has(id)),
    );
    return {
      // A secret may have become known since the document was read.
      items: hits.map((hit) => ({
        ...hit,
        title: mask(hit.title),
        headings: hit.headings.map(mask),
        text: mask(hit.text),
      })),
      fellBack: meant === undefined,
    };
  };
}
