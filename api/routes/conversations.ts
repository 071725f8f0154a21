import { Readable } from "node:stream";
import type { conversationRoutes } from "../../core/api/conversations.ts";
import {
  markdownFileName,
  openingMarkdown,
  turnMarkdown,
} from "../../core/conversation-markdown.ts";
import type { Conversation } from "../../core/conversations.ts";
import { Refusal } from "../../core/errors.ts";
import { mask } from "../../core/masking.ts";
import type { Person } from "../../core/people.ts";
import { storable } from "../../core/text.ts";
import { toTimeline } from "../../core/timeline.ts";
import { turnLabel } from "../../core/workflow-labels.ts";
import { followUp } from "../../core/workflows.ts";
import { searchConversations } from "../../db/conversation-search.ts";
import {
  createConversation,
  eachTurn,
  listConversations,
  renameConversation,
  requireConversation,
  setArchived,
  switchModel,
} from "../../db/conversations.ts";
import { listTurnEvents } from "../../db/events.ts";
import { readFirstSteps } from "../../db/first-steps.ts";
import { stopTurnFor } from "../../db/guards/stop.ts";
import { defaultModelFor, readConnections, requireProfile } from "../../db/models.ts";
import { readSecrets } from "../../db/secrets.ts";
import { readTurnTimes } from "../../db/timelines.ts";
import { acceptMessage, resumeTurn } from "../../db/turns.ts";
import { conversationFeed, readEventPage } from "../conversation-feed.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";
import type { Follow } from "../streams.ts";
import { tapFeed, tapTail } from "../tap.ts";

export function conversationHandlers(
  { db, keys, workflows, settings, temporalUiUrl }: Services,
  follow: Follow,
): Handlers<typeof conversationRoutes> {
  const own = ({
    caller,
    params,
  }: {
    caller: Person;
    params: { id: string };
  }): Promise<Conversation> => requireConversation(db, caller.id, params.id);

  // Once its row is committed, work is accepted. No answer waits for Temporal.
  return {
    async createConversation({ caller, body }) {
      const profiles = await readConnections(db, keys);
      const model = body.model
        ? requireProfile(profiles, body.model)
        : await defaultModelFor(db, caller.id, profiles);
      return createConversation(db, caller.id, model);
    },

    switchModel: async (input) =>
      switchModel(
        db,
        (await own(input)).id,
        requireProfile(await readConnections(db, keys), input.body.model),
      ),

    listTurns: async (input) => listTurnEvents(db, await own(input), input.query),

    listConversations: ({ caller, query }) =>
      listConversations(db, caller.id, { ...query, archived: query.archived === "true" }),

    searchConversations: ({ caller, query }) =>
      searchConversations(db, caller.id, { ...query, text: storable(query.text) }),

    getFirstSteps: () => readFirstSteps(db),

    getConversation: own,

    async renameConversation(input) {
      const [{ id }, secrets] = await Promise.all([own(input), readSecrets(db, keys)]);
      return renameConversation(db, id, mask(input.body.title, secrets));
    },

    async exportConversation(input) {
      const conversation = await own(input);
      async function* markdown(): AsyncGenerator<string> {
        yield openingMarkdown(conversation);
        for await (const events of eachTurn(db, conversation)) yield turnMarkdown(events);
      }
      const file = encodeURIComponent(markdownFileName(conversation));
      return input.reply
        .type("text/markdown; charset=utf-8")
        .header("content-disposition", `attachment; filename*=UTF-8''${file}`)
        .send(Readable.from(markdown(), { objectMode: false }));
    },

    async getTimeline(input) {
      const turn = { conversationId: (await own(input)).id, turnId: input.params.turnId };
      const timeline = toTimeline(await readTurnTimes(db, turn));
      if (input.caller.role !== "admin" || !temporalUiUrl) return timeline;
      const namespace = encodeURIComponent(settings.TEMPORAL_NAMESPACE);
      const workflowPath = `/temporal/namespaces/${namespace}/workflows/${turnLabel(turn).workflowId}`;
      return { ...timeline, workflowPath };
    },

    archiveConversation: async (input) => setArchived(db, (await own(input)).id, true),

    restoreConversation: async (input) => setArchived(db, (await own(input)).id, false),

    async sendMessage(input) {
      const { caller, body } = input;
      const [{ id }, secrets] = await Promise.all([own(input), readSecrets(db, keys)]);
      const accepted = await acceptMessage(db, id, {
        ...body,
        text: mask(body.text, secrets),
        by: caller,
      });
      void followUp(workflows, accepted);
      return accepted;
    },

    async cancelTurn(input) {
      const stopped = await stopTurnFor(db, input.caller, (await own(input)).id, input.body.turnId);
      void followUp(workflows, stopped);
      return stopped;
    },

    async resumeTurn(input) {
      const turn = await resumeTurn(db, (await own(input)).id, input.caller.channel);
      void workflows.startTurn(turn);
      return turn;
    },

    async listEvents(input) {
      const { id } = await own(input);
      const lastEventId = input.request.headers["last-event-id"] || String(input.query.after);
      if (!/^\d{1,9}$/.test(String(lastEventId)))
        throw new Refusal(400, "Last-Event-ID: Expected an event's number.");
      const after = Number(lastEventId);
      if (input.query.follow === "true") return follow(input, conversationFeed(db, id, after));
      return readEventPage(db, id, after);
    },

    async tap(input) {
      const { caller, query, reply } = input;
      if (query.tail === undefined) return follow(input, tapFeed(db, caller));
      return reply.type("text/plain; charset=utf-8").send(await tapTail(db, caller, query.tail));
    },
  };
}
