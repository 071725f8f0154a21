import type { ReactNode } from "react";

export function McpServers(): ReactNode {
  return null;
}
