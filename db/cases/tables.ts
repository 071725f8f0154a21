export type CaseTables = Record<never, never>;
