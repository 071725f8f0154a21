import type { workspaceRoutes } from "../../core/api/workspaces.ts";
import { Refusal } from "../../core/errors.ts";
import { mapStrings } from "../../core/json.ts";
import { maskWith } from "../../core/masking.ts";
import type { Person } from "../../core/people.ts";
import { maskPiece, type WorkspaceAnswer } from "../../core/workspace.ts";
import { listConversations, requireConversation } from "../../db/conversations.ts";
import { readSecrets } from "../../db/secrets.ts";
import { hearTerminal, listWaitingCalls } from "../../db/workspaces/calls.ts";
import type { MaskedAnswer } from "../../db/workspaces/tables.ts";
import { attachWorkspace, findWorkspace } from "../../db/workspaces/workspaces.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";
import { type Follow, serverSentEvent } from "../streams.ts";

export function workspaceHandlers(
  { db, keys }: Services,
  follow: Follow,
): Handlers<typeof workspaceRoutes> {
  async function requireLender(caller: Person, params: { id: string; key: string }): Promise<void> {
    const workspace = await findWorkspace(db, params.id);
    if (workspace?.personId !== caller.id || workspace.key !== params.key)
      throw new Refusal(404, "You have no such conversation in this workspace.");
  }

  async function maskAnswer({ status, pieces, project }: WorkspaceAnswer): Promise<MaskedAnswer> {
    const mask = maskWith(await readSecrets(db, keys));
    const output = pieces.map((piece) => maskPiece(piece, mask)).join("");
    return {
      ...(status === "failed" && { status }),
      output,
      project: project && mapStrings(project, mask),
    };
  }

  return {
    listWorkspaceConversations: ({ caller, params, query }) =>
      listConversations(db, caller.id, { ...query, archived: false, workspaceKey: params.key }),

    async attachWorkspace({ caller, params, body }) {
      const { id } = await requireConversation(db, caller.id, params.id);
      const mask = maskWith(await readSecrets(db, keys));
      await attachWorkspace(db, id, params.key, mapStrings(body, mask));
      return {};
    },

    async followWorkspaceCalls(input) {
      await requireLender(input.caller, input.params);
      const id = input.params.id.toLowerCase();
      let sent = new Set<string>();
      return follow(input, {
        format: "events",
        topic: `workspace:${id}`,
        async pull() {
          const waiting = await listWaitingCalls(db, id);
          const fresh = waiting.filter(({ callId }) => !sent.has(callId));
          sent = new Set(waiting.map(({ callId }) => callId));
          return { text: fresh.map((call) => serverSentEvent(call)).join("") };
        },
      });
    },

    async answerWorkspaceCall({ caller, params, body: { answer } }) {
      await requireLender(caller, params);
      const ref = { callId: params.callId, conversationId: params.id };
      await hearTerminal(db, ref, answer && (await maskAnswer(answer)));
      return {};
    },
  };
}
