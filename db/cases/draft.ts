/** Fills in a test case from a conversation. */
import {
  type CaseDraft,
  MAX_EXPECTATIONS,
  MAX_PROMPT_LENGTH,
  MAX_RECORDED_LENGTH,
  MAX_RECORDINGS,
  type Recording,
  SKILL_TOOLS,
} from "../../core/cases.ts";
import type { Conversation } from "../../core/conversations.ts";
import { Refusal } from "../../core/errors.ts";
import { head, oneLine, plural } from "../../core/text.ts";
import type { Db } from "../database.ts";

/** Means to an end, which a model may do without. */
const INCIDENTAL = ["list_tools", "read_output", ...SKILL_TOOLS];
const MAX_SUGGESTED_TEXTS = 3;

/** What the answer sets in bold or as code, and took from a tool, is likely to be in any right answer. */
function suggestTexts(answer: string, recordings: Recording[]): string[] {
  const marked = Array.from(
    answer.matchAll(/\*\*([^*`\n]{2,80})\*\*|`([^`\n]{2,80})`/g),
    ([, bold, code]) => (bold ?? code ?? "").trim(),
  );
  return [...new Set(marked)]
    .slice(0, 100)
    .filter((text) => text && recordings.some(({ output }) => output.includes(text)))
    .slice(0, MAX_SUGGESTED_TEXTS);
}

function fitting<T extends Recording>(recordings: T[]): T[] {
  let length = "[]".length;
  return recordings.slice(0, MAX_RECORDINGS).filter((each) => {
    length += JSON.stringify(each).length + 1;
    return length <= MAX_RECORDED_LENGTH;
  });
}

/** The first message is the prompt, and what followed it gives the expectations. Every turn's results are recorded. */
export async function draftCase(db: Db, conversation: Conversation): Promise<CaseDraft> {
  const turns = await db
    .selectFrom("turns")
    .innerJoin("messages", (join) => join.onRef("turnId", "=", "turns.id").on("step", "=", 0))
    .select(["turns.id", "text", "status", "model"])
    .where("conversationId", "=", conversation.id)
    .where("errand", "=", false)
    .orderBy("turns.position")
    .limit(2)
    .execute();
  const [first] = turns;
  if (!first) throw new Refusal(409, "This conversation has no message to make a test case of.");
  if (first.status !== "finished")
    throw new Refusal(
      409,
      "Rove is still working on the first message. Wait until it has finished.",
    );

  const calls = await db
    .selectFrom("calls")
    .innerJoin("turns", "turns.id", "turnId")
    .select(["turnId", "tool", "input", "calls.status", "output"])
    .where("calls.conversationId", "=", conversation.id)
    .where("errand", "=", false)
    .where("digest", "is not", null)
    .where("tool", "not in", SKILL_TOOLS)
    .where("calls.status", "not in", ["waiting", "running"])
    .$narrowType<Pick<Recording, "status" | "output">>()
    .orderBy("serial")
    .limit(MAX_RECORDINGS + 1)
    .execute();
  const reply = await db
    .selectFrom("messages")
    .select("text")
    .where((eb) => eb.and({ turnId: first.id, role: "assistant" }))
    .orderBy("step", "desc")
    .executeTakeFirst();
  const file = await db
    .selectFrom("attachments")
    .select("id")
    .where("turnId", "=", first.id)
    .executeTakeFirst();

  const kept = fitting(calls.map((call) => ({ ...call, anyInput: false })));
  const called = kept.filter(
    ({ turnId, tool, status }) =>
      turnId === first.id && status === "succeeded" && !INCIDENTAL.includes(tool),
  );
  const answer = reply?.text ?? "";
  const leftOut = [
    turns.length > 1 && "The prompt is the first message. Add what later ones asked for.",
    first.text.length > MAX_PROMPT_LENGTH &&
      `The prompt is cut at ${plural(MAX_PROMPT_LENGTH, "character")}.`,
    file && "Attached files are left out. Put what matters of them in the prompt.",
    kept.length < calls.length && `Only the first ${plural(kept.length, "tool result")} fit.`,
  ];
  return {
    contents: {
      name: oneLine(conversation.title),
      model: first.model ?? conversation.model ?? "",
      prompt: head(first.text, MAX_PROMPT_LENGTH),
      recordings: kept.map(({ turnId, ...recording }) => recording),
      toolsCalled: [...new Set(called.map(({ tool }) => tool))].slice(0, MAX_EXPECTATIONS),
      textPresent: suggestTexts(answer, called),
      ...{ toolsNotCalled: [], textAbsent: [] },
    },
    answer,
    leftOut: leftOut.filter((note) => typeof note === "string"),
  };
}
