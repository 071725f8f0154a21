import type { ColumnType, Generated } from "kysely";
import type { DocumentStatus, Embedding, Passage } from "../../core/knowledge.ts";

export type KnowledgeTables = {
  knowledge: {
    hasPassages: boolean;
    embedding: ColumnType<Embedding | null, never, string | null>;
    embeddingProblem: string | null;
    embeddingDueAt: Date;
  };
  documents: {
    id: Generated<string>;
    path: string;
    title: string;
    status: DocumentStatus;
    problem: string | null;
    passages: Generated<number>;
    bytes: number;
    digest: string;
    /** The file as it came, until it has been read. */
    upload: Buffer | null;
    attempts: number;
    updatedAt: Date;
  };
  passages: Passage & { id: Generated<string>; documentId: string; ordinal: number };
  passageVectors: {
    passageId: string;
    refusals: number;
    signs: string | null;
    vector: number[] | null;
  };
};
