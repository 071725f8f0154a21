import type { Next } from "../../core/jobs.ts";
import { type Embedding, labelOf } from "../../core/knowledge.ts";
import { maskWith } from "../../core/masking.ts";
import { RetryLater } from "../../core/workflows.ts";
import { settleUpload, takeWaiting } from "../../db/knowledge/documents.ts";
import { type Reading, saveReading } from "../../db/knowledge/passages.ts";
import { readKnowledge } from "../../db/knowledge/status.ts";
import {
  listUnembedded,
  noteRefusal,
  postponeEmbedding,
  saveVectors,
  type Unembedded,
} from "../../db/knowledge/vectors.ts";
import { readSecrets } from "../../db/secrets.ts";
import { ModelError } from "../models/model.ts";
import type { Basics } from "../services.ts";
import { createThread } from "../thread.ts";
import { until } from "../until.ts";
import { connectionFor, embed, PROBE } from "./embed.ts";
import type { Unread } from "./read.ts";

const STEP_MS = 3000;
const READ_LIMITS = { cpuMs: 120_000, heapMb: 1024 };
const MAX_ATTEMPTS = 5;
const BATCH_SIZE = 32;
const EMBED_TIMEOUT_MS = 120_000;

const TOO_HARD = "Reading this took over 2 minutes or 1 GB of memory. Split it into several files.";
const INTERRUPTED = `Reading this was interrupted ${MAX_ATTEMPTS} times. Add it again, or split it.`;

/** Gives the job's step. All that it has done is in the rows, so it may be killed at any point. */
export function createIndexer({ db, keys, draining }: Basics): () => Promise<Next> {
  const askThread = createThread<Unread, Reading | string>(
    "./read-thread",
    import.meta.url,
    READ_LIMITS,
  );

  async function readNext(): Promise<boolean> {
    const waiting = await takeWaiting(db);
    if (!waiting) return false;
    const { path, upload: bytes, attempts } = waiting;
    const file = { path, bytes, secrets: await readSecrets(db, keys) };
    const reading =
      attempts > MAX_ATTEMPTS
        ? INTERRUPTED
        : ((await until(draining, askThread(file))) ?? TOO_HARD);
    if (typeof reading === "string")
      await settleUpload(db, waiting, { status: "failed", problem: reading });
    else await saveReading(db, waiting, reading);
    return true;
  }

  async function embedBatch(
    embedding: Embedding,
    batch: Unembedded[],
    secrets: string[],
  ): Promise<void> {
    const connection = await connectionFor(db, keys, embedding);
    const limits = { ...embedding, timeoutMs: EMBED_TIMEOUT_MS, signal: draining };
    const ids = batch.map(({ id }) => id);
    const texts = batch.map((each) => `${labelOf(each)}\n${each.text}`).map(maskWith(secrets));
    try {
      await saveVectors(db, embedding, ids, await embed(connection, texts, limits));
    } catch (error) {
      if (!(error instanceof ModelError) || error.status === 429) throw error;
      // If the provider takes other text, the fault is in these passages, and they must not hold up the rest.
      await embed(connection, [PROBE], limits);
      await noteRefusal(db, embedding, ids);
    }
  }

  async function embedNext(): Promise<boolean> {
    const { embedding } = await readKnowledge(db);
    const due = await listUnembedded(db, BATCH_SIZE);
    if (!embedding || due.length === 0) return false;
    const fresh = due.filter(({ refusals }) => refusals === 0);
    const secrets = await readSecrets(db, keys);
    try {
      await embedBatch(embedding, fresh.length > 0 ? fresh : due.slice(0, 1), secrets);
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      // Reconcile wakes the job when the wait is over. A sleep here would hold up new documents.
      await postponeEmbedding(db, embedding, error.sentence(secrets));
    }
    return true;
  }

  return async () => {
    try {
      for (const end = performance.now() + STEP_MS; performance.now() < end; ) {
        draining.throwIfAborted();
        if (!(await readNext()) && !(await embedNext())) return "idle";
      }
      return "more";
    } catch (error) {
      throw draining.aborted ? new RetryLater(1000) : error;
    }
  };
}
