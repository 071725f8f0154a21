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

/** Whoever asks while a probe is under way gets its answer, so no flood adds up to more than one. */
function shared<T>(probe: () => Promise<T>): () => Promise<T | undefined> {
  let answer: Promise<T | undefined> | undefined;
  return () => {
    answer ??= unlessSlow(probe()).finally(() => {
      answer = undefined;
    });
    return answer;
  };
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

  const askPostgres = shared(() => isSocketConnected(db).then((slack) => ({ slack })));
  const askTemporal = shared(isTemporalReachable);
  const askWorker = shared(isWorkerRunning);

  return {
    async getHealth({ reply }) {
      const [socket, temporal = false, worker = false] = await Promise.all([
        askPostgres(),
        askTemporal(),
        askWorker(),
        unlessSlow(recountStuck()),
      ]);
      const parts = { postgres: socket !== undefined, temporal, worker };
      const ok = parts.postgres && temporal && worker && !leaving.aborted;
      reply.code(ok ? 200 : 503);
      return { ok, ...parts, stuckTurns: stuck.count, ...socket };
    },

    // With no worker or no Temporal, people can still send, decide, stop and freeze, so the API stays in rotation.
    async getReady({ reply }) {
      const role = settings.ROVE_ROLE;
      const parts = await Promise.all([
        askPostgres(),
        role === "api" || askWorker(),
        role !== "worker" || askTemporal(),
      ]);
      const ok = parts.every(Boolean) && !leaving.aborted;
      reply.code(ok ? 200 : 503);
      return { ok };
    },

    getMetrics: async ({ reply }) =>
      reply.type("text/plain; version=0.0.4").send(await operations.readMetrics()),

    diagnose: async () => ({ items: await operations.diagnose() }),

    getOpenApi: async ({ request, reply }) => reply.send(request.server.swagger()),
  };
}
