import { z } from "zod";
import type { Next } from "./jobs.ts";
import { ModelInput, ModelName } from "./models.ts";

export const MAX_DOCUMENT_BYTES = 50 * 2 ** 20;
export const MAX_QUERY_LENGTH = 1000;

export type Format = "markdown" | "text" | "html" | "pdf";

export const FORMATS: ReadonlyMap<string, Format> = new Map([
  [".md", "markdown"],
  [".markdown", "markdown"],
  [".mdx", "markdown"],
  [".txt", "text"],
  [".text", "text"],
  [".rst", "text"],
  [".adoc", "text"],
  [".html", "html"],
  [".htm", "html"],
  [".pdf", "pdf"],
]);

export function formatOf(path: string): Format | undefined {
  const name = path.toLowerCase();
  if (/(^|[/\\])readme$/.test(name)) return "text";
  return FORMATS.get(name.slice(name.lastIndexOf(".")));
}

export const UNKNOWN_FORMAT = "This is not Markdown, text, HTML or PDF.";
export const TOO_LARGE = `This is over the limit of ${MAX_DOCUMENT_BYTES / 2 ** 20} MB.`;

/** What a document or a folder is known by. It is spelled the same from Windows, macOS and Linux. */
export const DocumentPath = z
  .string()
  .overwrite((path) =>
    path
      .normalize()
      .split(/[/\\]/)
      .filter((part) => part !== "" && part !== ".")
      .join("/"),
  )
  .regex(/^[^\p{Cc}\p{Cs}\p{Bidi_Control}]{1,500}$/u, "Expected 1 to 500 characters on one line")
  .refine((path) => !path.split("/").includes(".."), "Expected a path without ..");

export const DocumentStatus = z.enum(["waiting", "ready", "failed"]);
export type DocumentStatus = z.infer<typeof DocumentStatus>;

export const Document = z.object({
  id: z.uuid(),
  path: z.string(),
  title: z.string(),
  /** Of the latest upload. */
  status: DocumentStatus,
  /** Why it failed, or what a ready one lacks. */
  problem: z.string().nullable(),
  /** How many can be found. Unless it is ready, they are an earlier version's. */
  passages: z.number(),
  bytes: z.number(),
  updatedAt: z.iso.datetime(),
});
export type Document = z.infer<typeof Document>;

export const Passage = z.object({
  /** Made from its words, so that a link never marks other text once the document has changed. */
  key: z.string(),
  /** The headings that it stands under, outermost first. */
  headings: z.array(z.string()),
  page: z.number().nullable(),
  text: z.string(),
});
export type Passage = z.infer<typeof Passage>;

export const Hit = Passage.extend({ documentId: z.uuid(), path: z.string(), title: z.string() });
export type Hit = z.infer<typeof Hit>;

export const Found = z.object({
  items: z.array(Hit),
  /** An embedding model is chosen but did not answer, so only words were matched. */
  fellBack: z.boolean(),
});
export type Found = z.infer<typeof Found>;

/** Where a passage stands in its document, such as "Failover › Steps". */
export function placeOf({ headings, page }: Pick<Passage, "headings" | "page">): string {
  return page === null ? headings.join(" › ") : `Page ${page}`;
}

export function labelOf(hit: Pick<Hit, "title" | "headings" | "page">): string {
  return [hit.title, placeOf(hit)].filter(Boolean).join(" › ");
}

export function linkOf({ documentId, key }: Pick<Hit, "documentId" | "key">): string {
  return `/knowledge/${documentId}?passage=${key}`;
}

export const EmbeddingChoice = z.object({ profile: ModelName, model: ModelInput.shape.model });
export type EmbeddingChoice = z.infer<typeof EmbeddingChoice>;

export const KnowledgeStatus = z.object({
  documents: z.record(DocumentStatus, z.number()),
  passages: z.number(),
  hasPgvector: z.boolean(),
  embedding: EmbeddingChoice.extend({
    /** Passages that have no vector yet. */
    waiting: z.number(),
    /** Passages that the provider would not take. They are found by their words. */
    refused: z.number(),
    /** Why embedding waits. */
    problem: z.string().nullable(),
  }).nullable(),
});
export type KnowledgeStatus = z.infer<typeof KnowledgeStatus>;

type Progress = { label: string; done: number; total: number };

/** What indexing is at, while it has work. */
export function describeProgress({
  documents: { waiting, ready, failed },
  passages,
  embedding,
}: KnowledgeStatus): Progress | undefined {
  const progress = (verb: string, left: number, total: number, noun: string): Progress => {
    const [done, all] = [total - left, total].map((count) => count.toLocaleString("en"));
    return { label: `${verb} ${done} of ${all} ${noun}`, done: total - left, total };
  };
  if (waiting > 0) return progress("Read", waiting, waiting + ready + failed, "documents");
  return embedding?.waiting
    ? progress("Embedded", embedding.waiting, passages, "passages")
    : undefined;
}

/** `id` is new whenever vectors from before could not be compared with those from now. */
export type Embedding = EmbeddingChoice & { id: string; baseUrl: string; dimensions: number };

export type KnowledgeActivities = {
  /** Reads waiting documents for a few seconds or, when there are none, embeds passages. */
  indexKnowledge(): Promise<Next>;
};

/** What the API is given for searching and embedding. */
export type KnowledgeAdapter = {
  search(query: string, limit: number): Promise<Found>;
  /** Embeds one sentence. A `Refusal` says why that failed. */
  testEmbedding(choice: EmbeddingChoice): Promise<Omit<Embedding, "id">>;
};
