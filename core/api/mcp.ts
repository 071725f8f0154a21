import type { Routes } from "./route.ts";

export const mcpRoutes = {} as const satisfies Routes;
