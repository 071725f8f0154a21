import type { Routes } from "./route.ts";

export const knowledgeRoutes = {} as const satisfies Routes;
