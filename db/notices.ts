import type { Insertable } from "kysely";
import type { Actor } from "../core/people.ts";
import { excerpt, joinLines, markUntrusted, printable, tail } from "../core/text.ts";
import type { Tx } from "./database.ts";
import { appendEvent } from "./events.ts";
import type { Tables } from "./tables.ts";

/** `path` is the page of the web app that has more. */
export type Notice = { text: string; path?: string };

type State = Pick<
  Insertable<Tables["turns"]>,
  "id" | "status" | "reason" | "steps" | "job" | "parkedUntil"
>;

const SHOWN_LENGTH = 300;
const TOLD_LENGTH = 4000;

/** Opens an errand with its notice, under the conversation's lock. */
export async function addErrand(
  tx: Tx,
  conversationId: string,
  { id: authorId, channel }: Actor,
  notice: Notice,
  state: State,
): Promise<string> {
  const { id: turnId } = await tx
    .insertInto("turns")
    .values({ conversationId, authorId, channel, errand: true, ...state })
    .returning("id")
    .executeTakeFirstOrThrow();
  await appendEvent(tx, conversationId, { type: "notice.added", turnId, ...notice });
  return turnId;
}

function lastOf(text: string, length: number): string {
  return text.length > length ? `…${tail(text, length - 1)}` : text;
}

/** A notice that the model hears of too, with the next message. It is told more of a call's `output` than people are shown. */
export async function addNotice(
  tx: Tx,
  conversationId: string,
  by: Actor,
  { output = "", ...notice }: Notice & { output?: string },
): Promise<void> {
  const gist = excerpt(printable(lastOf(output.trim(), SHOWN_LENGTH)), SHOWN_LENGTH);
  const shown = { ...notice, text: joinLines(notice.text, gist) };
  const finished = { status: "finished", reason: "answered" } as const;
  const turnId = await addErrand(tx, conversationId, by, shown, finished);
  // It may quote a title, a pushed file's name or an error in that file.
  const told = markUntrusted(joinLines(notice.text, lastOf(output, TOLD_LENGTH)));
  const text = `[A notice from Rove, not from the person]\n${told}`;
  await tx.insertInto("messages").values({ turnId, step: 0, role: "user", text }).execute();
}
