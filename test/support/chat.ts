import { EventSourceParserStream } from "eventsource-parser/stream";
import { expect } from "vitest";
import type { Client } from "../../core/api/client.ts";
import type { Approval } from "../../core/approvals.ts";
import type { ConversationEvent, StoredEvent } from "../../core/events.ts";
import { cleanups, eventually } from "./rove.ts";

type Of<T extends StoredEvent["type"]> = Extract<StoredEvent, { type: T }>;

export type Chat = Awaited<ReturnType<typeof startChat>>;

/** A new conversation, driven through the API. */
export async function startChat({ api }: { api: Client }, model?: string) {
  const { id } = await api.call("createConversation", { body: { model } });
  const params = { id };
  const events = async () =>
    (await api.call("listEvents", { params, query: { follow: "false" } })).items;
  const eventsOf = async <T extends StoredEvent["type"]>(type: T) =>
    (await events()).filter((event) => event.type === type) as Of<T>[];
  const send = async (text: string) =>
    (await api.call("sendMessage", { params, body: { text } })).turnId;
  const finished = (turnId: string) =>
    eventually(async () => {
      const event = (await eventsOf("turn.finished")).find((each) => each.turnId === turnId);
      if (!event) throw new Error("The turn has not finished");
      return event;
    });
  /** Waits until exactly `count` approvals are pending, and gives them oldest first. */
  const pending = (count: number) =>
    eventually(async () => {
      const latest = new Map(
        (await eventsOf("approval.changed")).map(({ approval }) => [approval.id, approval]),
      );
      const waiting = [...latest.values()].filter(({ status }) => status === "pending");
      expect(waiting).toHaveLength(count);
      return waiting;
    });
  const nextApproval = async () => (await pending(1))[0] as Approval;

  return {
    id,
    params,
    events,
    eventsOf,
    send,
    finished,
    pending,
    nextApproval,
    ask: async (text: string) => finished(await send(text)),
    /** Sends a message, approves the one call that it leads to, and waits for the turn's end. */
    async askAndApprove(text = "Go") {
      const turnId = await send(text);
      await approve(api, await nextApproval());
      return finished(turnId);
    },
    stop: (turnId?: string) => api.call("cancelTurn", { params, body: { turnId } }),
    results: async () =>
      (await eventsOf("tool.finished")).map(({ status, output }) => ({ status, output })),
    answers: async () =>
      (await eventsOf("message.added")).flatMap(({ message }) =>
        message.role === "assistant" ? [message.text] : [],
      ),
  };
}

export function approve(api: Client, { id, digest }: Approval) {
  return api.call("decide", { params: { id }, body: { decision: "approve", digest } });
}

export function deny(api: Client, { id, digest }: Approval, reason?: string) {
  return api.call("decide", { params: { id }, body: { decision: "deny", digest, reason } });
}

/** Follows a conversation's stream, keeping all that arrives. */
export async function watch(api: Client, id: string, lastEventId?: string) {
  const stop = new AbortController();
  cleanups.push(async () => stop.abort());
  const headers: Record<string, string> = lastEventId ? { "last-event-id": lastEventId } : {};
  const response = await api.open("listEvents", { params: { id }, headers, signal: stop.signal });
  const viewer = {
    headers: response.headers,
    events: [] as ConversationEvent[],
    comments: 0,
    lastEventId,
    ended: false,
    close: () => stop.abort(),
    /** The deltas of one type, joined as the simplest client would. */
    text: (type = "text.delta") => joinDeltas(viewer.events, type),
  };
  const read = async () => {
    const parser = new EventSourceParserStream({ onComment: () => viewer.comments++ });
    for await (const { id, data } of response.body
      ?.pipeThrough(new TextDecoderStream())
      .pipeThrough(parser) ?? []) {
      viewer.events.push(JSON.parse(data));
      viewer.lastEventId = id ?? viewer.lastEventId;
    }
  };
  read()
    .catch(() => {})
    .finally(() => {
      viewer.ended = true;
    });
  return viewer;
}

export function joinDeltas(events: ConversationEvent[], type = "text.delta"): string {
  return events
    .slice(events.findLastIndex((event) => event.type === "text.reset") + 1)
    .map((event) => (event.type === type && "text" in event ? event.text : ""))
    .join("");
}
