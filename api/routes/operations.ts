import { setTimeout as sleep } from "node:timers/promises";
import type { operationRoutes } from "../../core/api/operations.ts";
import { isSocketConnected } from "../../db/channels/slack.ts";
import { countStuckTurns } from "../../db/gauges.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

const HEALTH_TIMEOUT_MS = 3000;
/** Counting visits every running turn, and anyone may ask for /health as often as they like. */
const STUCK_COUNT_MS = 5000;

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
  operations,
  settings,
}: Services): Handlers<typeof operationRoutes> {
  const stuck = { count: 0, countedAt: -Infinity };

  async function recountStuck(): Promise<void> {
    if (performance.now() - stuck.countedAt < STUCK_COUNT_MS) return;
    stuck.countedAt = performance.now();
    stuck.count = await countStuckTurns(db);
  }

  return {
    async getHealth({ reply }) {
      const [socket, temporal, worker = false] = await Promise.all([
        unlessSlow(isSocketConnected(db).then((slack) => ({ slack }))),
        isTemporalReachable(),
        unlessSlow(isWorkerRunning()),
        unlessSlow(recountStuck()),
      ]);
      const parts = { postgres: socket !== undefined, temporal, worker };
      // With no worker an api replica still accepts messages and votes, so it stays in rotation.
      const isServing = settings.ROVE_ROLE === "api" ? !leaving.aborted : worker;
      const ok = parts.postgres && temporal && isServing;
      reply.code(ok ? 200 : 503);
      return { ok, ...parts, stuckTurns: stuck.count, ...socket };
    },

    getMetrics: async ({ reply }) =>
      reply.type("text/plain; version=0.0.4").send(await operations.readMetrics()),

    diagnose: async () => ({ items: await operations.diagnose() }),

    getOpenApi: async ({ request, reply }) => reply.send(request.server.swagger()),
  };
}
