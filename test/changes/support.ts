import { expect } from "vitest";
import type { GuardStatus } from "../../core/guards.ts";
import { workflowId } from "../../core/workflow-labels.ts";
import { type Chat, startChat } from "../support/chat.ts";
import type { ScriptedCall } from "../support/model-server.ts";
import { eventually, type Rove } from "../support/rove.ts";
import { connectTemporal } from "../support/temporal.ts";

export const temporal = await connectTemporal();

export const inHours = (hours: number) => new Date(Date.now() + hours * 3_600_000).toISOString();

/** A daily window, between so many hours from now. */
export function windowIn(from: number, to: number) {
  return { from: inHours(from).slice(11, 16), to: inHours(to).slice(11, 16), timeZone: "UTC" };
}

export const shell = (command: string, more = {}) => ({
  tool: "run_command",
  input: { command, ...more },
});

/** Each part leaves its name in marks.txt. The check passes unless it is given more to do. */
export function guarded(plan: object = {}): ScriptedCall {
  return {
    name: "guarded_change",
    arguments: {
      change: shell("echo change >> marks.txt"),
      check: shell("echo check >> marks.txt"),
      undo: shell("echo undo >> marks.txt"),
      ...{ periodSeconds: 1, intervalSeconds: 1, ...plan },
    },
  };
}

export const FAILING = shell("echo check >> marks.txt; echo 503 from web; false");

export function withChanges(rove: Rove) {
  const { api, model, sql } = rove;
  /** A workflow that is not there has ended, or is yet to read its row. Reconcile starts one that a crash lost. */
  const signal = (kind: string, id: string) =>
    temporal.workflow
      .getHandle(workflowId(kind, id))
      .signal("wake")
      .catch(() => {});

  /** By message, since a script could be taken by an earlier turn that goes on after its call is put off. */
  const replies = new Map<string, ScriptedCall[]>();
  function send(chat: Chat, calls: ScriptedCall[]) {
    const text = `Go on with job ${replies.size}`;
    replies.set(text, calls);
    model.fallback = ({ messages }) => {
      const due = replies.get(messages.at(-1).content?.split("\n").at(-1));
      return due ? { calls: due } : "Done.";
    };
    return chat.send(text);
  }

  async function begin(calls: ScriptedCall[], by: { api: Rove["api"] } = rove) {
    const chat = await startChat(by);
    return { chat, turnId: await send(chat, calls) };
  }

  const sleeper = (chat: Chat) =>
    eventually(async () => {
      const { items } = await api.call("listSleepingCalls");
      const own = items.filter(({ conversationId }) => conversationId === chat.id);
      expect(own).toHaveLength(1);
      return own[0];
    });

  /** Moves the time of the conversation's sleeping call to this long ago, as though the wait were over. */
  async function wake(chat: Chat, minutesLate = 0) {
    const [turnId] = (await sleeper(chat)).callId.split(".");
    await sql(
      `with due as (select now() - $2 * interval '1 minute' as at),
         parked as (update turns set parked_until = at from due where id = $1)
       update calls set run_at = at, run_by = at + (run_by - run_at) from due where turn_id = $1`,
      [turnId, minutesLate],
    );
    await signal("sleeper", turnId);
  }

  const notices = async (chat: Chat) =>
    (await chat.eventsOf("notice.added")).map(({ text }) => text);

  const heard = (chat: Chat, news: RegExp) =>
    eventually(async () => expect(await notices(chat)).toContainEqual(expect.stringMatching(news)));

  const guardOf = (chat: Chat, status: GuardStatus) =>
    eventually(async () => {
      const guard = (await chat.eventsOf("guard.changed")).at(-1)?.guard;
      expect(guard?.status).toBe(status);
      return guard;
    });

  /** Moves a guard's period this far into the past. */
  async function elapse({ id }: { id: string }, minutes: number) {
    await sql(
      `update guards set checked_at = checked_at - $2 * interval '1 minute',
         ends_at = ends_at - $2 * interval '1 minute' where id = $1`,
      [id, minutes],
    );
    await signal("guard", id);
  }

  /** Waits until nothing in the conversation can run any more. */
  const atRest = (chat: Chat) =>
    eventually(async () =>
      expect(
        await sql("select from turns where conversation_id = $1 and status <> 'finished'", [
          chat.id,
        ]),
      ).toEqual([]),
    );

  /** What the model is told with the next message. */
  async function told(chat: Chat) {
    await chat.ask("And now?");
    const asked = model.requests.findLast(({ messages }) =>
      messages.at(-1).content?.endsWith("And now?"),
    );
    return JSON.stringify(asked.messages);
  }

  const freeze = (frozen: boolean) => api.call("setFreeze", { body: { frozen } });

  return { send, begin, sleeper, wake, notices, heard, guardOf, elapse, atRest, told, freeze };
}

export function approveFor(api: Rove["api"], { id, digest }, runAt: string) {
  return api.call("decide", { params: { id }, body: { decision: "approve", digest, runAt } });
}
