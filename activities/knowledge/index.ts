import { Refusal } from "../../core/errors.ts";
import type { KnowledgeActivities, KnowledgeAdapter } from "../../core/knowledge.ts";
import { isIndexingDue, readKnowledge } from "../../db/knowledge/status.ts";
import { readSecrets } from "../../db/secrets.ts";
import { ModelError } from "../models/model.ts";
import type { Basics, Feature } from "../services.ts";
import { connectionFor, embed, PROBE } from "./embed.ts";
import { createIndexer } from "./indexer.ts";
import { createSearch } from "./search.ts";
import { createKnowledgeTools, INSTRUCTIONS } from "./tools.ts";

/** A local model may have to load first. */
const TEST_TIMEOUT_MS = 60_000;

export function createKnowledge(
  basics: Basics,
): Feature<KnowledgeActivities> & { adapter: KnowledgeAdapter } {
  const { db, keys } = basics;
  const search = createSearch(basics);
  const offer = { ownTools: createKnowledgeTools(basics, search), instructions: INSTRUCTIONS };

  return {
    source: async () => ((await readKnowledge(db)).hasPassages ? offer : {}),
    activities: { indexKnowledge: createIndexer(basics) },
    listDue: async () => ((await isIndexingDue(db)) ? [{ kind: "indexing", id: "" }] : []),
    adapter: {
      search,
      async testEmbedding(choice) {
        try {
          const connection = await connectionFor(db, keys, choice);
          const [vector = []] = await embed(connection, [PROBE], { timeoutMs: TEST_TIMEOUT_MS });
          return { ...choice, baseUrl: connection.baseUrl, dimensions: vector.length };
        } catch (error) {
          if (!(error instanceof ModelError)) throw error;
          throw new Refusal(400, error.sentence(await readSecrets(db, keys)));
        }
      },
    },
  };
}
