import { setTimeout as sleep } from "node:timers/promises";
import type { operationRoutes } from "../../core/api/operations.ts";
import { isSocketConnected } from "../../db/channels/slack.ts";
import { type Gauges, readGauges } from "../../db/upkeep.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

const HEALTH_TIMEOUT_MS = 3000;

const METRICS: [keyof Gauges, name: string, help: string][] = [
  ["runningTurns", "rove_running_turns", "Turns that have begun and not finished"],
  ["stuckTurns", "rove_stuck_turns", "Turns that have stopped moving and wait for no person"],
  ["pendingApprovals", "rove_pending_approvals", "Approvals that wait for a person"],
];

function unlessSlow<T>(answer: Promise<T>): Promise<T | undefined> {
  return Promise.race([
    answer.catch(() => undefined),
    sleep(HEALTH_TIMEOUT_MS, undefined, { ref: false }),
  ]);
}

export function operationHandlers({
  db,
  isTemporalReachable,
  isWorkerRunning,
  leaving,
  settings,
}: Services): Handlers<typeof operationRoutes> {
  return {
    async getHealth({ reply }) {
      const [[gauges, slack] = [], temporal, worker = false] = await Promise.all([
        unlessSlow(Promise.all([readGauges(db), isSocketConnected(db)])),
        isTemporalReachable(),
        unlessSlow(isWorkerRunning()),
      ]);
      const parts = { postgres: gauges !== undefined, temporal, worker };
      // With no worker an api replica still accepts messages and votes, so it stays in rotation.
      const isServing = settings.ROVE_ROLE === "api" ? !leaving.aborted : worker;
      const ok = parts.postgres && temporal && isServing;
      reply.code(ok ? 200 : 503);
      return { ok, ...parts, stuckTurns: gauges?.stuckTurns ?? 0, slack };
    },

    async getMetrics({ reply }) {
      const gauges = await readGauges(db);
      const lines = METRICS.map(
        ([key, name, help]) =>
          `# HELP ${name} ${help}\n# TYPE ${name} gauge\n${name} ${gauges[key]}\n`,
      );
      return reply.type("text/plain; version=0.0.4").send(lines.join(""));
    },

    getOpenApi: async ({ request, reply }) => reply.send(request.server.swagger()),
  };
}
