export const mcp = "";
