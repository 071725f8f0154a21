import { setTimeout as sleep } from "node:timers/promises";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { z } from "zod";
import { CallId } from "../../core/api/route.ts";
import { parseJson } from "../../core/json.ts";
import { SILENCE_MS, WORK_MS, type WorkspaceAnswer } from "../../core/workspace.ts";
import type { Server } from "../connect.ts";
import { Retrier } from "../retry.ts";
import { answer, failure } from "./answer.ts";
import type { Workspace } from "./workspace.ts";

const Offer = z.object({ callId: CallId, request: z.unknown() });

const PULSE_MS = 1000;

/**
 * Answers the conversation's workspace calls until `signal` fires. A call that waits is offered again
 * on every new connection, so a break loses nothing. It rejects only if the server turns it away.
 */
export async function lendWorkspace(
  server: Server,
  id: string,
  workspace: Workspace,
  signal: AbortSignal,
): Promise<void> {
  const params = { key: workspace.key, id };
  // The chat itself tells of a lost connection.
  const retrier = new Retrier(() => {});

  async function serve({ callId, request }: z.infer<typeof Offer>): Promise<void> {
    const tell = (given?: WorkspaceAnswer): Promise<unknown> =>
      server.call("answerWorkspaceCall", {
        params: { ...params, callId },
        body: { answer: given },
        signal: AbortSignal.any([signal, AbortSignal.timeout(WORK_MS)]),
      });
    const pulse = setInterval(() => tell().catch(() => {}), PULSE_MS).unref();
    try {
      const given = await Promise.race([
        answer(workspace, request).catch(() => failure("The terminal met an internal fault.")),
        sleep(WORK_MS, failure("The disk did not answer in time."), { ref: false }),
      ]);
      const tooLate = AbortSignal.any([signal, AbortSignal.timeout(SILENCE_MS)]);
      await retrier.persist(() => tell(given), tooLate);
    } finally {
      clearInterval(pulse);
    }
  }

  const messages = retrier.follow(
    () => server.open("followWorkspaceCalls", { params, signal }),
    (text) => text.pipeThrough(new EventSourceParserStream()),
    signal,
  );
  for await (const { data } of messages) {
    const { data: offer } = Offer.safeParse(parseJson(data));
    // The server ends a call whose answer never arrives, and the next one need not wait for that.
    if (offer) serve(offer).catch(() => {});
  }
}
