export type McpTables = Record<never, never>;
