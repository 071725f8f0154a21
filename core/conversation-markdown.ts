/** A conversation as a Markdown file. No text in it can pose as its structure, or load anything. */
import { type Approval, showInput } from "./approvals.ts";
import { type Conversation, titleOf } from "./conversations.ts";
import type { FinishReason, StoredEvent } from "./events.ts";
import type { JsonObject } from "./json.ts";
import { printable } from "./text.ts";

const ENDINGS: Record<FinishReason, string | undefined> = {
  answered: undefined,
  cancelled: "Stopped.",
  limit: "Paused at the step budget.",
  failed: "This turn failed.",
};

const WAITING = Number.MAX_SAFE_INTEGER;

/** Text within a line. `<` is an entity, because a bare address would swallow a backslash before it. */
function escaped(text: string): string {
  return printable(text)
    .replace(/\s+/g, " ")
    .trim()
    .replace(/[\\`*[\]#&~|$]|(?<![a-z\d])_|_(?![a-z\d])/gi, "\\$&")
    .replaceAll("<", "&lt;");
}

/** The fence is longer than any run of backticks in the text. */
function fenced(text: string, language: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${printable(text).replace(/\n$/, "")}\n${fence}`;
}

/**
 * A message keeps its Markdown inside a quote, whose end closes whatever it left open. One that may
 * hold an image or HTML is fenced instead, because a viewer would load or run those.
 */
function quoted(text: string): string {
  if (/!\[|<[a-z!?/]/i.test(text)) return fenced(text, "markdown");
  return `> ${printable(text).trimEnd().replaceAll("\n", "\n> ")}`;
}

function moment(at: string): string {
  return `${at.slice(0, 16).replace("T", " ")} UTC`;
}

type Call = {
  tool: string;
  input: JsonObject;
  status: string;
  output?: string;
  approval?: Approval;
  rule?: string;
};

function callBlocks({ tool, input, status, output, approval, rule }: Call): string[] {
  const { command, fields } = showInput(input);
  const voters = approval?.votes.map(({ by }) => escaped(by.name)).join(", ");
  return [
    `### Call: ${escaped(tool)} (${status})`,
    command === undefined ? "" : fenced(command, "sh"),
    fields.length > 0 ? fenced(fields.map((field) => field.join(": ")).join("\n"), "text") : "",
    approval?.status === "approved" ? `Approved by ${voters}.` : "",
    rule && !approval ? `Allowed by the rule “${escaped(rule)}”.` : "",
    output ? `Result:\n\n${fenced(output, "text")}` : "",
  ];
}

function eventBlocks(event: StoredEvent): string[] {
  switch (event.type) {
    case "message.added": {
      const { role, text, model, attachments = [] } = event.message;
      if (!text.trim() && attachments.length === 0) return [];
      const author = role === "user" ? "You" : model ? `Rove (${escaped(model)})` : "Rove";
      const names = attachments.map(({ name }) => escaped(name)).join(", ");
      const heading = `## ${author} · ${moment(event.at)}`;
      return [heading, text.trim() && quoted(text), names && `Attached: ${names}`];
    }
    case "notice.added":
      return [`## Notice · ${moment(event.at)}`, quoted(event.text)];
    case "turn.finished": {
      const ending = ENDINGS[event.reason];
      return ending ? [`*${ending}* ${escaped(event.error ?? "")}`.trim()] : [];
    }
    default:
      return [];
  }
}

function callChange(event: StoredEvent): [id: string, Partial<Call>] | undefined {
  switch (event.type) {
    case "approval.changed": {
      const { approval } = event;
      return [approval.callId, { tool: approval.tool, input: approval.input, approval }];
    }
    case "tool.sleeping": {
      const { tool, input, runAt } = event;
      return [event.callId, { tool, input, status: `due ${moment(runAt)}` }];
    }
    case "tool.started": {
      const { tool, input } = event;
      const rule = event.covered ? undefined : event.rule;
      return [event.callId, { tool, input, rule, status: "running" }];
    }
    case "tool.finished": {
      const { tool, input, status, output } = event;
      return [event.callId, { tool, input, status, output }];
    }
    case "tool.resolved":
      return [event.callId, { status: event.status, output: event.output }];
    default:
      return undefined;
  }
}

function joined(blocks: string[]): string {
  return blocks.map((block) => block && `${block}\n\n`).join("");
}

/** One turn's events. Each call appears once, as it stands last. */
export function turnMarkdown(events: StoredEvent[]): string {
  const calls = new Map<string, Call & { place: number }>();
  for (const event of events) {
    const [id, change] = callChange(event) ?? [];
    if (id === undefined) continue;
    // A call that a rule allows is first heard of after its neighbours' approvals. So each is
    // placed where it started or ended, and those that wait come last.
    const known = calls.get(id) ?? { tool: "", input: {}, status: "waiting", place: WAITING };
    const isPlaced = event.type === "tool.started" || event.type === "tool.finished";
    calls.set(id, { ...known, ...change, ...(isPlaced && { place: event.seq }) });
  }
  const parts = [
    ...events.map((event) => ({ place: event.seq, blocks: eventBlocks(event) })),
    ...[...calls.values()].map((call) => ({ place: call.place, blocks: callBlocks(call) })),
  ];
  return joined(parts.sort((a, b) => a.place - b.place).flatMap(({ blocks }) => blocks));
}

export function openingMarkdown(conversation: Conversation): string {
  const { erasedAt } = conversation;
  return joined([
    `# ${escaped(titleOf(conversation))}`,
    erasedAt ? `*Earlier messages expired, and were erased at ${moment(erasedAt)}.*` : "",
  ]);
}

export function markdownFileName({ title }: Conversation): string {
  const words = title.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["conversation"];
  return `${[...words.join("-")].slice(0, 60).join("")}.md`;
}
