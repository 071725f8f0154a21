import type { knowledgeRoutes } from "../../core/api/knowledge.ts";
import { Refusal } from "../../core/errors.ts";
import { formatOf, UNKNOWN_FORMAT } from "../../core/knowledge.ts";
import { mask, maskWith } from "../../core/masking.ts";
import {
  findDocument,
  listDocuments,
  removeDocuments,
  saveUpload,
} from "../../db/knowledge/documents.ts";
import { readPassages } from "../../db/knowledge/passages.ts";
import { readStatus } from "../../db/knowledge/status.ts";
import { chooseEmbedding, installPgvector } from "../../db/knowledge/vectors.ts";
import { readSecrets } from "../../db/secrets.ts";
import type { Handlers } from "../handlers.ts";
import { bytesOf } from "../handlers.ts";
import type { Services } from "../services.ts";

export function knowledgeHandlers({
  db,
  keys,
  workflows,
  knowledge,
}: Services): Handlers<typeof knowledgeRoutes> {
  const wake = (): Promise<void> => workflows.wakeJob({ kind: "indexing", id: "" });

  return {
    getKnowledge: () => readStatus(db),

    listDocuments: ({ query }) => listDocuments(db, query),

    async uploadDocument({ caller, query, request }) {
      const path = mask(query.path, await readSecrets(db, keys));
      if (!formatOf(path)) throw new Refusal(415, UNKNOWN_FORMAT);

      const upload = await saveUpload(db, caller, path, bytesOf(request), query.replace === "true");
      if (upload.change === "added" || upload.change === "replaced") await wake();
      return upload;
    },

    removeDocuments: async ({ caller, query }) => ({
      removed: await removeDocuments(db, caller, query.path),
    }),

    async getDocument({ params }) {
      const document = await findDocument(db, params.id);
      if (!document) throw new Refusal(404, "This document has been removed.");
      // A secret may have become known since the document was read.
      const maskText = maskWith(await readSecrets(db, keys));
      const passages = await readPassages(db, params.id);
      return {
        document: { ...document, title: maskText(document.title) },
        passages: passages.map((passage) => ({
          ...passage,
          headings: passage.headings.map(maskText),
          text: maskText(passage.text),
        })),
      };
    },

    searchKnowledge: ({ query }) => knowledge.search(query.q, query.limit),

    async setEmbedding({ caller, body }) {
      await installPgvector(db);
      await chooseEmbedding(db, caller, await knowledge.testEmbedding(body));
      await wake();
      return {};
    },

    async removeEmbedding({ caller }) {
      await chooseEmbedding(db, caller, null);
      return {};
    },
  };
}
