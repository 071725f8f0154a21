import type { Routes } from "./route.ts";

export const caseRoutes = {} satisfies Routes;
