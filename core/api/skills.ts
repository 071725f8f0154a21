import type { Routes } from "./route.ts";

export const skillRoutes = {} as const satisfies Routes;
