import type { TurnRef } from "./conversations.ts";
import type { Job } from "./jobs.ts";

/** How a workflow appears in the Temporal UI. */
export type Label = {
  workflowId: string;
  staticSummary: string;
  typedSearchAttributes: { key: { name: string; type: "KEYWORD" }; value: string }[];
};

export const SEARCH_ATTRIBUTES = { kind: "RoveKind", conversation: "RoveConversation" };

export function workflowId(kind: string, id: string): string {
  return `${kind}-${id}`;
}

function label(kind: string, id: string, staticSummary: string, conversationId?: string): Label {
  const attributes: [string, string][] = [[SEARCH_ATTRIBUTES.kind, kind]];
  if (conversationId) attributes.push([SEARCH_ATTRIBUTES.conversation, conversationId]);
  return {
    workflowId: workflowId(kind, id),
    staticSummary,
    typedSearchAttributes: attributes.map(([name, value]) => ({
      key: { name, type: "KEYWORD" },
      value,
    })),
  };
}

export function turnLabel({ turnId, conversationId }: TurnRef): Label {
  return label("turn", turnId, `A turn of conversation ${conversationId}`, conversationId);
}

export function approvalLabel(approvalId: string, conversationId: string): Label {
  return label(
    "approval",
    approvalId,
    `An approval in conversation ${conversationId}`,
    conversationId,
  );
}

export function reconcileLabel(id: string): Label {
  return label("reconcile", id, "Starts or wakes work whose start or signal was lost");
}

const JOB_SUMMARIES: Record<Job["kind"], string> = {
  discovery: "Checks an MCP server and lists its tools",
  indexing: "Makes new documents searchable",
  intake: "Turns a thread's stored messages into turns",
  delivery: "Posts a conversation's events to its channels",
  proposal: "Carries a proposal from its draft to its activation",
  resume: "Writes a résumé's project section and has it corrected",
  retention: "Erases the content that has expired",
  run: "Begins a schedule's or trigger's runs, one at a time, and reports their answers",
  sleeper: "Holds an allowed call until its time, and checks it again",
  guard: "Checks a change for a while, and undoes it if the check fails",
};

/** The task queue keeps apart the jobs of installations that share a namespace. */
export function jobLabel({ kind, id }: Job, taskQueue: string): Label {
  const conversationId = kind === "intake" || kind === "delivery" ? id : undefined;
  return label(kind, id || taskQueue, JOB_SUMMARIES[kind], conversationId);
}
