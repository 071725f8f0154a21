export type GuardTables = Record<never, never>;
