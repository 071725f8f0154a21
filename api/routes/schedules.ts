import type { scheduleRoutes } from "../../core/api/schedules.ts";
import { Refusal } from "../../core/errors.ts";
import type { Person } from "../../core/people.ts";
import type { Schedule } from "../../core/schedules.ts";
import { checkTiming, describeTiming, nextTimes, SHOWN_RUNS } from "../../core/timing.ts";
import { followUp } from "../../core/workflows.ts";
import { acceptAlert } from "../../db/schedules/alerts.ts";
import {
  addSchedule,
  addTrigger,
  deleteSchedule,
  editSchedule,
  pauseSchedule,
  replaceSecret,
  resumeSchedule,
  runNow,
} from "../../db/schedules/change.ts";
import { listOpenChannels } from "../../db/schedules/channels.ts";
import {
  findRow,
  listRuns,
  readRows,
  requireVisible,
  toSchedule,
} from "../../db/schedules/read.ts";
import { readAlert } from "../alerts.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function scheduleHandlers(services: Services): Handlers<typeof scheduleRoutes> {
  const { db, keys, workflows, settings, schedules } = services;
  const wake = (id: string): void => void workflows.wakeJob({ kind: "run", id });

  async function read(viewer: Person, id: string): Promise<Schedule> {
    return toSchedule(db, requireVisible(await findRow(db, id), viewer), viewer, settings.ROVE_URL);
  }

  function changed(viewer: Person, id: string): Promise<Schedule> {
    wake(id);
    return read(viewer, id);
  }

  return {
    async listSchedules({ caller, query }) {
      const isAll = query.all === "true";
      if (isAll && caller.role !== "admin")
        throw new Refusal(403, "Only an admin can list everyone's.");
      const items: Schedule[] = [];
      for (const row of await readRows(db, isAll ? {} : { ownerId: caller.id }))
        items.push(await toSchedule(db, row, caller, settings.ROVE_URL));
      return { items };
    },

    async createSchedule({ caller, body }) {
      if (body.slackChannel) await schedules.meetChannels();
      return changed(caller, await addSchedule(db, keys, caller, body, body));
    },

    async createTrigger({ caller, body }) {
      if (body.slackChannel) await schedules.meetChannels();
      const { id, secret } = await addTrigger(db, keys, caller, body);
      return { ...(await read(caller, id)), secret };
    },

    async previewSchedule({ body }) {
      const timing = checkTiming(body);
      const nextRuns = nextTimes(timing, new Date(), SHOWN_RUNS).map((time) => time.toISOString());
      return { when: describeTiming(timing), nextRuns };
    },

    async listScheduleChannels({ caller }) {
      await schedules.meetChannels();
      return { items: await listOpenChannels(db, caller.id) };
    },

    getSchedule: ({ caller, params }) => read(caller, params.id),

    async editSchedule({ caller, params, body }) {
      if (body.slackChannel) await schedules.meetChannels();
      await editSchedule(db, keys, caller, params.id, body);
      return changed(caller, params.id);
    },

    async deleteSchedule({ caller, params }) {
      void followUp(workflows, await deleteSchedule(db, caller, params.id));
      return {};
    },

    async pauseSchedule({ caller, params }) {
      await pauseSchedule(db, caller, params.id);
      return changed(caller, params.id);
    },

    async resumeSchedule({ caller, params }) {
      await resumeSchedule(db, caller, params.id);
      return changed(caller, params.id);
    },

    async runSchedule({ caller, params }) {
      const begun = await runNow(db, caller, params.id);
      void followUp(workflows, begun);
      return begun;
    },

    listRuns: async ({ caller, params, query }) =>
      listRuns(db, requireVisible(await findRow(db, params.id), caller), caller, query),

    replaceTriggerSecret: async ({ caller, params }) => ({
      secret: await replaceSecret(db, keys, caller, params.id),
    }),

    async receiveAlert({ params, request, reply }) {
      const isNew = await acceptAlert(db, params.id, await readAlert(services, params.id, request));
      if (isNew) wake(params.id);
      return reply.code(isNew ? 202 : 200).send({ repeat: !isNew });
    },
  };
}
