import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Worker } from "@temporalio/worker";
import type { Basics } from "../../activities/services.ts";
import { errorOutline, StartError } from "../../core/errors.ts";
import type { ShellFacts } from "../../core/shell.ts";
import { forgetDeadWorkers, vouchForWorker, type WorkerFacts } from "../../db/replicas.ts";

/** Disposing of it drains it. */
export type RunningWorker = AsyncDisposable & {
  isRunning(): boolean;
  /** Resolves only if it dies. */
  failure: Promise<Error>;
};

const VOUCH_EVERY_MS = 5000;
const ALIVE_SECONDS = 15;

export async function runWorker(
  worker: Worker,
  shell: ShellFacts,
  basics: Basics,
  { draining, halting }: Record<"draining" | "halting", AbortController>,
): Promise<RunningWorker> {
  const { db, settings, log } = basics;
  const working = worker.run().then(
    () => undefined,
    (error: unknown) => errorOutline(error),
  );
  const facts = { id: randomUUID(), shell };
  // The first word is waited for, so that a healthy worker is one that every replica knows of.
  await vouchForWorker(db, facts, ALIVE_SECONDS)
    .then(() => forgetDeadWorkers(db))
    .catch(() => {});
  const vouching = keepVouching(basics, facts);
  const isRunning = (): boolean => worker.getState() === "RUNNING";

  return {
    isRunning,
    failure: new Promise((resolve) => {
      void working.then((error) => {
        if (draining.signal.aborted) return;
        log.error({ error }, "The worker stopped");
        resolve(new StartError("Rove's worker stopped, so Rove has too; the log above says why."));
      });
    }),
    async [Symbol.asyncDispose]() {
      draining.abort();
      const deadline = setTimeout(() => halting.abort(), settings.ROVE_DRAIN_SECONDS * 1000);
      if (isRunning()) worker.shutdown();
      await Promise.all([working, vouching]);
      clearTimeout(deadline);
    },
  };
}

/** A word that fails is made up for by the next, and /health tells of Postgres. */
async function keepVouching({ db, draining }: Basics, facts: WorkerFacts): Promise<void> {
  while (!draining.aborted) {
    await sleep(VOUCH_EVERY_MS, undefined, { signal: draining }).catch(() => {});
    await vouchForWorker(db, facts, draining.aborted ? 0 : ALIVE_SECONDS).catch(() => {});
  }
}
