import { z } from "zod";
import type { Routes } from "./route.ts";

export const Health = z.object({
  ok: z.boolean(),
  postgres: z.boolean(),
  temporal: z.boolean(),
  /** In the api role, whether any worker is alive, which there does not make `ok` false. */
  worker: z.boolean(),
  /** Turns that have stopped moving and wait for no person. They do not make `ok` false. */
  stuckTurns: z.number(),
  /** With Socket Mode, whether Slack can be heard. It does not make `ok` false either. */
  slack: z.boolean().optional(),
});
export type Health = z.infer<typeof Health>;

export const operationRoutes = {
  getHealth: {
    method: "GET",
    path: "/health",
    summary: "200 once Postgres, Temporal and the worker are ready, else 503",
    access: "open",
    response: Health,
  },
  getMetrics: {
    method: "GET",
    path: "/metrics",
    summary: "Gauges in Prometheus's text format",
    access: "admin",
  },
  getOpenApi: {
    method: "GET",
    path: "/api/openapi.json",
    summary: "This description",
    access: "person",
  },
} as const satisfies Routes;
