/**
 * What a fault run leaves for the checker. Each message has a label, such as `mark12x3` for the
 * third of conversation 12, that is in its text, its call, its output and its reply.
 */

/** What the run's policy demands of a call: nothing, one approver, two, or that it never runs. */
export type Gate = "allowed" | "one" | "two" | "forbidden";

export type Message = {
  label: string;
  /** The start of every label in its conversation, since it was last erased. */
  word: string;
  channel: "api" | "slack";
  /** The call that the model makes in answer. */
  call?: { gate: Gate; input: object };
  /** Set once Rove has answered 2xx. Slack is told no turn id. */
  acknowledged?: { turnIds: string[] };
  /** `at` is set once Rove has said that it stopped this turn. */
  stop?: { at?: number };
  /** Whether the model was made to fail while answering it. */
  modelFailed?: boolean;
};

/** One request. The status is 0 if no answer came. Slack gets 200 for a refused vote too. */
export type Vote = {
  label: string;
  voter: string;
  mayDecide: boolean;
  decision: "approve" | "deny";
  channel: "api" | "slack";
  sentAt: number;
  status: number;
};

/** A marker file that a command made, or a call that the MCP server received with this `input`. */
export type Execution = { label: string; at: number; input?: object };

export type Event = {
  conversationId: string;
  seq: number;
  type: string;
  turnId: string;
  callId?: string;
  input?: object;
  status?: string;
  output?: string;
  reason?: string;
  error?: string;
  message?: { role: string; text: string };
};

export type AuditEntry = {
  seq: number;
  at: string;
  kind: string;
  actor: { name: string } | null;
  channel: string | null;
  conversationId: string | null;
  callId: string | null;
  rule: string | null;
  details: { decision?: string; approvers?: string[] };
  contentDigest: string | null;
  hash: string;
};

/** Somewhere that text could be, with all that it holds. */
export type Place = { name: string; text: string };

export type Evidence = {
  messages: Message[];
  votes: Vote[];
  executions: Execution[];
  /** As stored. Those of a conversation that expired were copied just before. */
  events: Event[];
  /** The stored events that each reader got, over all its connections. */
  readers: { conversationId: string; events: Pick<Event, "seq" | "type">[] }[];
  /** Rove's messages in Slack, with the id in their metadata. */
  posts: { id: string; text: string }[];
  audit: { secret: string; entries: AuditEntry[]; head: { seq: number; signature: string } };
  /** The words of conversations that were aged past their period and then swept. */
  expired: string[];
  secrets: string[];
  /** What Rove keeps: tables, folders, logs, Temporal's files, and prompts that followed an erasure. */
  kept: Place[];
  /** What Rove sent: to the model, to Slack, to the MCP server and to readers. */
  sent: Place[];
  /** Processes that ended with no fault aimed at them. */
  crashes: string[];
  /** Work that was still open at the end. */
  unfinished: string[];
};
