import type { Place } from "../../core/channels.ts";
import { errorOutline } from "../../core/errors.ts";
import type { Next } from "../../core/jobs.ts";
import { RetryLater } from "../../core/workflows.ts";
import { listQuestions, noteAsked, type Question } from "../../db/retention/destinations.ts";
import { announceErasure } from "../../db/retention/erase.ts";
import {
  concludeSweep,
  eraseExpired,
  findSweep,
  nextExpired,
  passOver,
  type SweepRow,
} from "../../db/retention/sweeps.ts";
import type { Basics } from "../services.ts";

export type RefreshDestination = (place: Place) => Promise<unknown>;

const BETWEEN_PASSES_MS = 1000;
const BETWEEN_LOOKS_MS = 3000;

/** One step, from the sweep's row: ask about channels, erase a batch, wait to ask again, or finish. */
export async function advanceSweep(basics: Basics, refresh: RefreshDestination): Promise<Next> {
  const { db } = basics;
  const sweep = await findSweep(db);
  if (!sweep) return "idle";

  // Finding the questions reads every thread, so that is done only between passes.
  const questions = sweep.reached ? [] : await listQuestions(db, sweep);
  const due = questions.filter(({ isDue }) => isDue);
  for (const question of due) await ask(basics, refresh, sweep, question);
  if (due.length > 0) return "more";

  if (!sweep.passed) {
    const batch = await nextExpired(db, sweep);
    // Once a pass, since every replica then reads through all its working folders.
    if (batch.length === 0) await announceErasure(db);
    else await eraseAllThatCanBe(basics, sweep, batch);
    await passOver(db, sweep, batch);
    return "more";
  }
  if (questions.length > 0) return { waitMs: BETWEEN_LOOKS_MS };
  return (await concludeSweep(db, sweep)) ? "idle" : { waitMs: BETWEEN_PASSES_MS };
}

async function ask(
  { db, log, draining }: Basics,
  refresh: RefreshDestination,
  sweep: SweepRow,
  question: Question,
): Promise<void> {
  const { connection, tenant, destination } = question;
  await refresh({ connection, tenant, destination }).catch((error: unknown) =>
    log.warn({ destination, error: errorOutline(error) }, "A channel could not be confirmed"),
  );
  // Rove's own shutdown must not count against the channel.
  if (draining.aborted) throw new RetryLater(100);
  await noteAsked(db, sweep, question);
}

/** Halves a batch that fails, until only the conversation at fault is left out. */
async function eraseAllThatCanBe(basics: Basics, sweep: SweepRow, batch: string[]): Promise<void> {
  const { db, log, draining } = basics;
  if (draining.aborted) throw new RetryLater(100);
  try {
    await eraseExpired(db, sweep, batch);
  } catch (error) {
    // If Postgres itself is away, this throws too, and Temporal tries the step again.
    await findSweep(db);
    const half = batch.length >> 1;
    if (half === 0) {
      const about = { conversationId: batch[0], error: errorOutline(error) };
      return log.error(about, "An expired conversation could not be erased");
    }
    await eraseAllThatCanBe(basics, sweep, batch.slice(0, half));
    await eraseAllThatCanBe(basics, sweep, batch.slice(half));
  }
}
