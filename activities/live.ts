import { setInterval, setTimeout as sleep } from "node:timers/promises";
import type { Delta } from "../core/events.ts";
import { createMasker } from "../core/masking.ts";
import type { Db } from "../db/database.ts";
import { appendDeltas, type Writer } from "../db/deltas.ts";

const BATCH_MS = { least: 25, most: 250, perWriter: 5 };

let writers = 0;

/** The more texts are being written at once, the larger their batches, so that first words never queue behind them. */
function batchMs(): number {
  return Math.min(Math.max(BATCH_MS.least, writers * BATCH_MS.perWriter), BATCH_MS.most);
}

export type LiveText = {
  add(delta: Delta): void;
  /** Drops what is unsent, since the stored event that follows holds the whole text. */
  close(): Promise<void>;
};

/** Shows text as it arrives: the first piece at once, then in batches, one write at a time. */
export function createLiveText(db: Db, writer: Writer, onOutdated: () => void): LiveText {
  const closed = new AbortController();
  let batch: Delta[] = [];
  let sending: Promise<void> | undefined;

  async function send(): Promise<void> {
    writers += 1;
    while (batch.length > 0 && !closed.signal.aborted) {
      const deltas = batch;
      batch = [];
      try {
        if (!(await appendDeltas(db, writer, deltas))) onOutdated();
        await sleep(batchMs(), undefined, { signal: closed.signal });
      } catch {
        // After a lost write, later pieces would leave a gap. The work itself goes on.
        closed.abort();
      }
    }
    writers -= 1;
    sending = undefined;
  }

  return {
    add(delta) {
      if (delta.text === "" || closed.signal.aborted) return;
      const last = batch.at(-1);
      if (last?.type === delta.type) last.text += delta.text;
      else batch.push({ ...delta });
      sending ??= send();
    },
    async close() {
      closed.abort();
      await sending;
    },
  };
}

/** Runs `work` while calling `check` every second. A failed check is simply tried again. */
export async function whileChecking<T>(
  check: () => Promise<void>,
  work: () => Promise<T>,
): Promise<T> {
  const done = new AbortController();
  const repeat = async (): Promise<void> => {
    for await (const _ of setInterval(1000, undefined, { signal: done.signal })) {
      await check().catch(() => {});
    }
  };
  repeat().catch(() => {});
  return work().finally(() => done.abort());
}

const PAUSE_MS = 200;

export type MaskedStream = { write(piece: string): void; end(): void };

/** Passes a stream's text on with its secrets masked, and lets no word hang unfinished in a pause. */
export function createMaskedStream(secrets: string[], pass: (text: string) => void): MaskedStream {
  const masker = createMasker(secrets);
  const pause = setTimeout(() => pass(masker.pause()), PAUSE_MS);
  return {
    write(piece) {
      pass(masker.push(piece));
      pause.refresh();
    },
    end() {
      clearTimeout(pause);
      pass(masker.end());
    },
  };
}
