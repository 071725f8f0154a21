/** Turns what this process does into log lines, counters and spans, none of it on a turn's own path. */
import type { Basics } from "../../../activities/services.ts";
import { errorOutline } from "../../../core/errors.ts";
import type { Sample } from "../../../core/metrics.ts";
import type { Operations } from "../../../core/operations.ts";
import { addTallies } from "../../../db/tallies.ts";
import { readTimelines } from "../../../db/timelines.ts";
import type { Temporal } from "../../../temporal/client.ts";
import { readMetrics, samplesOfActivity, samplesOfRequest, samplesOfTurn } from "./metrics.ts";
import { tracesUrlOf } from "./otlp.ts";

const FLUSH_MS = 2000;
const POLLED_ROUTES = ["/health", "/ready", "/metrics"];

export async function startOperations(
  basics: Basics,
  temporal: Temporal,
): Promise<Operations & { close(): Promise<void> }> {
  const { db, settings, log } = basics;
  const url = tracesUrlOf(settings);
  const traces = url ? (await import("./traces.ts")).startTraces(url, settings, log) : undefined;
  const unsaved = new Map<string, number>();
  const endedTurns = new Set<string>();
  let flushing: Promise<void> | undefined;

  function tally(samples: Sample[]): void {
    for (const [series, value] of samples) unsaved.set(series, (unsaved.get(series) ?? 0) + value);
  }

  /** Whatever Postgres does not take stays for the next time. */
  async function save(): Promise<void> {
    const turnIds = [...endedTurns];
    for (const turn of turnIds.length > 0 ? await readTimelines(db, turnIds) : []) {
      const { turnId, conversationId, channel, reason, steps, startMs, endMs } = turn;
      log.info(
        { turnId, conversationId, channel, reason, steps, ms: Math.round(endMs - startMs) },
        "turn.finished",
      );
      tally(samplesOfTurn(turn));
      traces?.addTurn(turn);
    }
    for (const id of turnIds) endedTurns.delete(id);
    const samples = [...unsaved];
    if (samples.length === 0) return;
    unsaved.clear();
    await addTallies(db, samples).catch((error: unknown) => {
      tally(samples);
      throw error;
    });
  }

  function flush(): Promise<void> {
    flushing ??= save()
      .catch((error: unknown) =>
        log.debug({ error: errorOutline(error) }, "Counters were not saved"),
      )
      .finally(() => {
        flushing = undefined;
      });
    return flushing;
  }
  const timer = setInterval(flush, FLUSH_MS).unref();

  return {
    noteRequest(request) {
      if (POLLED_ROUTES.includes(request.route))
        return log[request.status === 200 ? "debug" : "info"](request, "request");
      log.info(request, "request");
      tally(samplesOfRequest(request));
      traces?.addRequest(request);
    },

    noteActivity(activity) {
      const { turn, ...about } = activity;
      log.debug(about, "activity");
      tally(samplesOfActivity(activity));
      traces?.addActivity(activity);
      if (turn?.hasEnded) endedTurns.add(turn.id);
    },

    readMetrics: () => readMetrics(db, temporal),

    diagnose: async () =>
      (await import("../doctor/installation.ts")).checkInstallation(basics, temporal),

    async close() {
      clearInterval(timer);
      await flushing;
      await flush();
      await traces?.close();
    },
  };
}
