export type KnowledgeActivities = Record<never, never>;

/** What the API is given for searching and embedding. */
export type KnowledgeAdapter = Record<never, never>;
