/**
 * What a fault run leaves for the checker. Each message has a label, such as `mark12x3` for the
 * third of conversation 12, that is in its text, its call, its output and its reply.
 */

/** What the run's policy demands of a call: nothing, one approver, two, or that it never runs. */
export type Gate = "allowed" | "one" | "two" | "forbidden";

/** What a guard runs after its change. */
export type Part = "check" | "undo";

export type Message = {
  label: string;
  /** The start of every label in its conversation, since it was last erased. */
  word: string;
  channel: "api" | "slack";
  /** The call that the model makes in answer. */
  call?: { gate: Gate; input: { change?: { input: object } } };
  /** Set if that call is a guarded change. */
  guard?: { checkFails: boolean; periodMs: number };
  /** The status of each request to revoke the call while it slept, or 0 if none came. */
  revocations?: number[];
  /** What people said of unknown outcomes, each noted before it was sent. */
  answers?: { part?: Part; happened: boolean; sentAt: number }[];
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
  /** The time that it approves the call for. */
  runAt?: number;
  sentAt: number;
  status: number;
};

/** A marker file that a command made, or a call that the MCP server received with this `input`. */
export type Execution = {
  label: string;
  at: number;
  input?: object;
  part?: Part;
  /** Whose working folder holds the marker. */
  conversationId?: string;
};

/** A schedule or trigger. A run's call and answer have its alert's label, or else one such as `round7`. */
export type Schedule = {
  id: string;
  prompt: string;
  postsInSlack: boolean;
  /** Each delivery of an alert, with its status. */
  alerts: { label: string; status: number }[];
  /** Each press of Run now, with the conversation that Rove said it began. */
  presses: { status: number; conversationId?: string }[];
};

/** A row of a schedule's history, for a run that began. */
export type Run = { conversationId: string; cause: string; plannedAt?: number; startedAt: number };

/** A proposal, and what came of its saved cases. A case's calls have a label such as `case1`. */
export type Trial = {
  title: string;
  /** By case, the verdict that the model's script earns. */
  earned: Record<string, string>;
  /** By case, the verdict that Rove showed for review. */
  shown?: Record<string, string>;
  /** Why it was blocked, if no retry could help. */
  blocked?: string;
  /** The cases that the model finished with the proposed skill on offer. */
  tried: string[];
  /** The description of each pull request that GitHub has for it. */
  pulls: string[];
};

export type Event = {
  conversationId: string;
  seq: number;
  /** Its order among the events of all conversations. */
  position: number;
  /** When its transaction began. */
  at: number;
  type: string;
  turnId: string;
  callId?: string;
  input?: object;
  status?: string;
  output?: string;
  reason?: string;
  error?: string;
  message?: { role: string; text: string };
  guard?: { id: string; callId: string; status: string };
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
  details: {
    decision?: string;
    approvers?: string[];
    status?: string;
    part?: string;
    guardId?: string;
    change?: string;
    id?: string;
  };
  contentDigest: string | null;
  hash: string;
};

/** Somewhere that text could be, with all that it holds. */
export type Place = { name: string; text: string };

export type Evidence = {
  messages: Message[];
  votes: Vote[];
  executions: Execution[];
  schedules: Schedule[];
  runs: Run[];
  trials: Trial[];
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
  /** What Rove sent: to the model, to Slack, to the MCP server, to GitHub and to readers. */
  sent: Place[];
  /** Processes that ended with no fault aimed at them. */
  crashes: string[];
  /** Work that was still open at the end. */
  unfinished: string[];
};
