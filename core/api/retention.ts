import type { Routes } from "./route.ts";

export const retentionRoutes = {} as const satisfies Routes;
