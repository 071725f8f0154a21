import type { Routes } from "./route.ts";

export const proposalRoutes = {} as const satisfies Routes;
