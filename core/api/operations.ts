import { z } from "zod";
import { Check } from "../operations.ts";
import type { Routes } from "./route.ts";

export const Health = z.object({
  ok: z.boolean(),
  postgres: z.boolean(),
  temporal: z.boolean(),
  /** In the api role, whether any worker is alive. */
  worker: z.boolean(),
  /** Turns that have stopped moving and wait for no person, as of a few seconds ago. They do not make `ok` false. */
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
  getReady: {
    method: "GET",
    path: "/ready",
    summary: "For load balancers: 200 while this replica can do its own part, else 503",
    access: "open",
    response: z.object({ ok: z.boolean() }),
  },
  getMetrics: {
    method: "GET",
    path: "/metrics",
    summary:
      "The whole installation's metrics, in Prometheus's text format. ROVE_METRICS_TOKEN opens it too",
    access: "admin",
  },
  diagnose: {
    method: "POST",
    path: "/api/diagnosis",
    summary: "Test the workers, models, connections and audit log, saving nothing",
    access: "admin",
    response: z.object({ items: z.array(Check) }),
  },
  getOpenApi: {
    method: "GET",
    path: "/api/openapi.json",
    summary: "This description",
    access: "person",
  },
} as const satisfies Routes;
