export type McpActivities = Record<never, never>;

/** What the API is given for talking to MCP servers. */
export type McpAdapter = Record<never, never>;
