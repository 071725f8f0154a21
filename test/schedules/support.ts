import { expect } from "vitest";
import type { Client } from "../../core/api/client.ts";
import { eventually, type Rove } from "../support/rove.ts";
import { connectTemporal } from "../support/temporal.ts";

/** Half a year away, so that no test meets its time by chance. */
export const FAR_OFF = `0 8 1 ${((new Date().getUTCMonth() + 6) % 12) + 1} *`;

export const TASK = { name: "Certificates", prompt: "Check the certificates" };

/** A reply that is held back until `open` is called. */
export function heldReply(text = "Done") {
  const { promise, resolve } = Promise.withResolvers<void>();
  return { reply: { text: [promise, text] }, open: resolve };
}

export async function withSchedules(rove: Rove) {
  const temporal = await connectTemporal();
  const taskQueue = `rove-${(await rove.sql("select id from installation"))[0].id}`;

  function handleOf<Made extends { id: string }>(api: Client, made: Made) {
    const params = { id: made.id };
    const runs = async () => (await api.call("listRuns", { params })).items.reverse();
    return {
      ...made,
      params,
      /** Oldest first. */
      runs,
      read: () => api.call("getSchedule", { params }),
      runNow: () => api.call("runSchedule", { params }),
      pause: () => api.call("pauseSchedule", { params }),
      resume: () => api.call("resumeSchedule", { params }),
      until: (...statuses: string[]) =>
        eventually(async () => {
          const all = await runs();
          expect(all.map(({ status }) => status)).toEqual(statuses);
          return all;
        }),
      /** Its Temporal Schedule. */
      clock: temporal.schedule.getHandle(`${taskQueue}-schedule-${made.id}`),
      makeDue: (ago = "1 second") =>
        rove.sql("update schedules set due_at = now() - $2::interval where id = $1", [
          made.id,
          ago,
        ]),
      /** Starts its workflow, as anyone with access to Temporal could, and waits for the end. */
      async look() {
        const workflowId = `forged-${crypto.randomUUID()}`;
        await temporal.workflow.execute("run", { workflowId, taskQueue, args: [made.id] });
      },
    };
  }

  return {
    temporal,
    reconcile: () =>
      temporal.workflow.execute("reconcile", { workflowId: crypto.randomUUID(), taskQueue }),

    async addSchedule(fields = {}, api = rove.api) {
      const body = { ...TASK, cron: FAR_OFF, timeZone: "Europe/Berlin", ...fields };
      return handleOf(api, await api.call("createSchedule", { body }));
    },

    async addTrigger(fields = {}, api = rove.api) {
      const made = await api.call("createTrigger", { body: { ...TASK, ...fields } });
      const post = (body: BodyInit | object, headers = {}) =>
        fetch(`${rove.url}/api/triggers/${made.id}/alerts`, {
          method: "POST",
          headers: { authorization: `Bearer ${made.secret}`, ...headers },
          body: body.constructor === Object ? JSON.stringify(body) : (body as BodyInit),
        });
      return {
        ...handleOf(api, made),
        post,
        send: async (body, headers?) => (await post(body, headers)).status,
      };
    },
  };
}
