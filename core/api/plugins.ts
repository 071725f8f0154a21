import type { Routes } from "./route.ts";

export const pluginRoutes = {} as const satisfies Routes;
