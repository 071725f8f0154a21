import { z } from "zod";
import {
  Document,
  DocumentPath,
  DocumentStatus,
  EmbeddingChoice,
  Found,
  KnowledgeStatus,
  MAX_DOCUMENT_BYTES,
  MAX_QUERY_LENGTH,
  Passage,
} from "../knowledge.ts";
import { storable } from "../text.ts";
import { ById, Empty, Page, Paging, type Routes } from "./route.ts";

const Text = z.string().max(MAX_QUERY_LENGTH).overwrite(storable);

export const Upload = z.object({
  id: z.uuid(),
  /** With `kept`, another document has this path, and nothing was stored. */
  change: z.enum(["added", "replaced", "unchanged", "kept"]),
});
export type Upload = z.infer<typeof Upload>;

export const DocumentFilter = z.object({
  limit: Paging.shape.limit,
  cursor: Text.optional(),
  /** Part of a path or title. */
  filter: Text.optional(),
  status: DocumentStatus.optional(),
});
export type DocumentFilter = z.infer<typeof DocumentFilter>;

export const knowledgeRoutes = {
  getKnowledge: {
    method: "GET",
    path: "/api/knowledge",
    summary: "Count the documents, and say how far indexing has come",
    access: "admin",
    response: KnowledgeStatus,
  },
  listDocuments: {
    method: "GET",
    path: "/api/knowledge/documents",
    summary: "List the documents by path",
    access: "admin",
    query: DocumentFilter,
    response: Page(Document),
  },
  uploadDocument: {
    method: "PUT",
    path: "/api/knowledge/documents",
    summary: "Add a document, or replace the one at this path. The body is the file",
    access: "admin",
    query: z.object({ path: DocumentPath, replace: z.enum(["true", "false"]).default("true") }),
    fileBytes: MAX_DOCUMENT_BYTES,
    response: Upload,
  },
  removeDocuments: {
    method: "DELETE",
    path: "/api/knowledge/documents",
    summary: "Remove the document at this path, or else all in the folder",
    access: "admin",
    query: z.object({ path: DocumentPath }),
    response: z.object({ removed: z.number() }),
  },
  getDocument: {
    method: "GET",
    path: "/api/knowledge/documents/:id",
    summary: "Read a document's text",
    access: "person",
    params: ById,
    response: z.object({ document: Document, passages: z.array(Passage) }),
  },
  searchKnowledge: {
    method: "GET",
    path: "/api/knowledge/search",
    summary: "Find passages, best first",
    access: "person",
    query: z.object({
      q: Text.trim().min(1, "Enter something to search for"),
      limit: z.coerce.number<number>().int().min(1).max(30).default(8),
    }),
    response: Found,
  },
  setEmbedding: {
    method: "PUT",
    path: "/api/knowledge/embedding",
    summary: "Test and choose the embedding model. Every passage is then sent to it",
    access: "admin",
    body: EmbeddingChoice,
    response: Empty,
  },
  removeEmbedding: {
    method: "DELETE",
    path: "/api/knowledge/embedding",
    summary: "Search by words alone, and drop the vectors",
    access: "admin",
    response: Empty,
  },
} as const satisfies Routes;
