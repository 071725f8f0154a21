import { setTimeout as sleep } from "node:timers/promises";
import { SILENCE_MS, WORK_MS, type WorkspaceRequest } from "../../core/workspace.ts";
import { offerCall, readAnswer, withdrawCall } from "../../db/workspaces/calls.ts";
import type { MaskedAnswer } from "../../db/workspaces/tables.ts";
import type { Basics } from "../services.ts";
import type { Run } from "../tools/tool.ts";

const POLL_MS = 250;

const NO_TERMINAL: MaskedAnswer = {
  status: "failed",
  output:
    "The terminal that lends this workspace is not connected, or has stopped answering. The person can run `rove` in that folder and pick this conversation with /resume. Until then its files are out of reach.",
};

/** Hands a request to whichever terminal lends the conversation its workspace, on any replica. */
export async function askTerminal(
  { db, notifications }: Basics,
  { id, conversationId, signal }: Run,
  request: WorkspaceRequest,
): Promise<MaskedAnswer> {
  const done = new AbortController();
  let bell = new AbortController();
  notifications.on(`workspace:${conversationId}`, () => bell.abort(), done.signal);
  // A terminal that only ever says that it is at work must not hold the turn either.
  const deadline = performance.now() + WORK_MS + SILENCE_MS;
  try {
    await offerCall(db, { callId: id, conversationId }, request);
    while (performance.now() < deadline) {
      signal.throwIfAborted();
      bell = new AbortController();
      const answer = await readAnswer(db, id);
      if (answer !== "due") return answer === "silent" ? NO_TERMINAL : answer;
      await sleep(POLL_MS, undefined, { signal: bell.signal }).catch(() => {});
    }
    return NO_TERMINAL;
  } finally {
    done.abort();
    await withdrawCall(db, id);
  }
}
