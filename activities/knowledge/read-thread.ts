// Runs in a worker thread, started by indexer.ts. It answers with a reading, or why there is none.

import { parentPort } from "node:worker_threads";
import { Refusal } from "../../core/errors.ts";
import { readDocument, type Unread } from "./read.ts";

function explain(error: unknown): string {
  return error instanceof Refusal
    ? error.message
    : "Rove could not make sense of this file. Save it again as Markdown or plain text.";
}

parentPort?.on("message", async (file: Unread) =>
  parentPort?.postMessage(await readDocument(file).catch(explain)),
);
