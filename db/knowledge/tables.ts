export type KnowledgeTables = Record<never, never>;
