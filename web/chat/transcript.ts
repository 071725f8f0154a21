import type { Output } from "../../core/api/client.ts";
import type { Approval } from "../../core/approvals.ts";
import type { Attachment } from "../../core/attachments.ts";
import type { CallStatus, Citation } from "../../core/calls.ts";
import type {
  ConversationEvent,
  Delta,
  FinishReason,
  StoredEvent,
  Usage,
} from "../../core/events.ts";
import type { Guard } from "../../core/guards.ts";
import type { JsonObject } from "../../core/json.ts";
import type { Named } from "../../core/people.ts";
import type { ContextUse } from "../../core/usage.ts";
import { runsBefore } from "../approvals/order.ts";

export type Reply = { kind: "reply"; text: string; reasoning: string };

export type Summary = { kind: "summary"; text: string };

export type Call = {
  kind: "call";
  id: string;
  tool: string;
  input: JsonObject;
  status: CallStatus;
  output: string;
  citations?: Citation[] | undefined;
  approval?: Approval;
  /** Set while it sleeps. */
  asleepUntil?: string | undefined;
  /** The rule under which it ran. */
  rule?: string;
  /** What a person found, after the outcome was unknown. */
  answer?: { happened: boolean; by: Named } | undefined;
};

export type Turn = {
  id: string;
  /** Of the event that opened it. */
  seq: number;
  /** The person's message. A resumed turn has none. */
  message?: string;
  attachments?: Attachment[] | undefined;
  /** Rove began this turn itself, and it runs beside the chat. */
  notice?: { text: string; path?: string | undefined; guard?: Guard };
  /** The profile that wrote its replies. */
  model?: string | undefined;
  /** Only ever grows, so a reply keeps its position. */
  parts: (Reply | Call | Summary)[];
  /** The reply that is still arriving. */
  partial: Reply;
  finish?: {
    reason: FinishReason;
    usage: Usage;
    error?: string | undefined;
    unavailable?: string[] | undefined;
  };
};

/** A conversation as it is shown. Turns are in the order that they run. */
export type Transcript = {
  turns: ReadonlyMap<string, Turn>;
  lastSeq: number;
  /** The latest word on the context, and the event that gave it. */
  context?: { use: ContextUse | null; seq: number } | undefined;
  /** Reads the turns before these, if there are any. */
  cursor?: string | undefined;
  /** Late events of turns that are not loaded. A page that is on its way may lack them. */
  unplaced: readonly StoredEvent[];
};

export type TurnPage = Output<"listTurns">;

export const EMPTY_TRANSCRIPT: Transcript = { turns: new Map(), lastSeq: 0, unplaced: [] };

const NO_REPLY: Reply = { kind: "reply", text: "", reasoning: "" };

/**
 * Applies events, skipping stored ones that it has seen. The list of turns is copied once for the
 * whole batch, and untouched turns keep their identity, so that they are not drawn again.
 */
export function fold(transcript: Transcript, events: readonly ConversationEvent[]): Transcript {
  const turns = new Map(transcript.turns);
  let { lastSeq, unplaced, context } = transcript;
  for (const event of events) {
    const turn = turns.get(event.turnId);
    if ("seq" in event) {
      if (event.seq <= lastSeq) continue;
      lastSeq = event.seq;
      if (event.type === "turn.finished") context = { use: event.context ?? null, seq: lastSeq };
      if (event.type === "summary.added") context = { use: null, seq: lastSeq };
      if (!turn && !opensTurn(event)) {
        unplaced = [...unplaced, event];
        continue;
      }
    } else if (!turn || turn.finish) {
      continue;
    }
    const before = turn ?? { id: event.turnId, seq: lastSeq, parts: [], partial: NO_REPLY };
    turns.set(event.turnId, apply(before, event));
  }
  return { ...transcript, turns, lastSeq, unplaced, context };
}

export function fromPage({ items, lastSeq, nextCursor }: TurnPage): Transcript {
  return { ...fold(EMPTY_TRANSCRIPT, items), lastSeq, cursor: nextCursor };
}

export function withEarlier(transcript: Transcript, page: TurnPage): Transcript {
  const { turns, cursor } = fold(fromPage(page), transcript.unplaced);
  return { ...transcript, turns: new Map([...turns, ...transcript.turns]), cursor };
}

function opensTurn(event: StoredEvent): boolean {
  return (
    event.type === "turn.resumed" ||
    event.type === "notice.added" ||
    (event.type === "message.added" && event.message.role === "user")
  );
}

function apply(turn: Turn, event: ConversationEvent): Turn {
  const { partial } = turn;
  switch (event.type) {
    case "message.added": {
      const { role, text, reasoning = "", attachments, model = turn.model } = event.message;
      if (role === "user") return { ...turn, message: text, attachments };
      const reply: Reply = { kind: "reply", text, reasoning };
      return { ...turn, model, parts: [...turn.parts, reply], partial: NO_REPLY };
    }
    case "notice.added":
      return { ...turn, notice: { text: event.text, path: event.path } };
    case "guard.changed":
      return { ...turn, notice: { text: "", ...turn.notice, guard: event.guard } };
    case "summary.added":
      return { ...turn, parts: [...turn.parts, { kind: "summary", text: event.text }] };
    case "text.delta":
      return { ...turn, partial: { ...partial, text: extend(partial.text, event) } };
    case "reasoning.delta":
      return { ...turn, partial: { ...partial, reasoning: extend(partial.reasoning, event) } };
    case "text.reset":
      return { ...turn, partial: NO_REPLY };
    case "approval.changed": {
      const { approval } = event;
      const { callId, tool, input, asleepUntil } = approval;
      return updateCall(turn, callId, () => ({ tool, input, approval, asleepUntil }));
    }
    case "tool.sleeping": {
      const { tool, input, runAt } = event;
      return updateCall(turn, event.callId, () => ({ tool, input, asleepUntil: runAt }));
    }
    case "tool.started": {
      const { tool, input } = event;
      const rule = event.covered ? undefined : event.rule;
      return updateCall(turn, event.callId, () => ({ tool, input, rule, status: "running" }));
    }
    case "tool.output":
      if (findCall(turn, event.callId)?.status !== "running") return turn;
      return updateCall(turn, event.callId, ({ output }) => ({ output: extend(output, event) }));
    case "tool.finished": {
      const { tool, input, status, output, citations } = event;
      return updateCall(turn, event.callId, () => ({ tool, input, status, output, citations }));
    }
    case "tool.resolved": {
      const { tool, status, output, answer } = event;
      return updateCall(turn, event.callId, () => ({ tool, status, output, answer }));
    }
    case "turn.finished": {
      const { reason, usage, error, unavailable } = event;
      return { ...turn, partial: NO_REPLY, finish: { reason, usage, error, unavailable } };
    }
    default:
      // `turn.resumed` only opens its turn, and a newer server may send types that this page lacks.
      return turn;
  }
}

/** Adds what is new in a piece. One that would leave a gap is dropped: the whole text follows. */
function extend(text: string, { offset, text: piece }: Delta): string {
  if (offset === 0) return piece;
  return offset > text.length ? text : text + piece.slice(text.length - offset);
}

function findCall(turn: Turn, id: string): Call | undefined {
  return turn.parts.findLast((part): part is Call => part.kind === "call" && part.id === id);
}

/** Any of a call's events may be its first: one with invalid arguments has only `tool.finished`. */
function updateCall(turn: Turn, id: string, change: (call: Call) => Partial<Call>): Turn {
  const known = findCall(turn, id);
  const call = known ?? { kind: "call", id, tool: "", input: {}, status: "waiting", output: "" };
  const changed = { ...call, ...change(call) };
  const next = changed.status === "waiting" ? changed : { ...changed, asleepUntil: undefined };
  if (known) return { ...turn, parts: turn.parts.with(turn.parts.indexOf(known), next) };
  // A call that a rule allows is first heard of when it starts, after its neighbours' approvals.
  const later = turn.parts.findIndex((part) => part.kind === "call" && runsBefore(id, part.id));
  return { ...turn, parts: turn.parts.toSpliced(later < 0 ? turn.parts.length : later, 0, next) };
}

export function findRunning(turns: Turn[]): Turn | undefined {
  return turns.find(({ finish, notice }) => !finish && !notice);
}

export function isOpen(part: Reply | Call | Summary): part is Call {
  return part.kind === "call" && (part.status === "waiting" || part.status === "running");
}
