import type { pageRoutes } from "../../core/api/pages.ts";
import { Refusal } from "../../core/errors.ts";
import { operationToolName, type PluginPages } from "../../core/plugins/pages.ts";
import { followUp } from "../../core/workflows.ts";
import { countWaitingRuns, listActionRuns } from "../../db/action-runs.ts";
import { startErrand } from "../../db/errands.ts";
import { listActivePlugins } from "../../db/plugins/active.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

const MAX_WAITING = 100;

export function pageHandlers(services: Services): Handlers<typeof pageRoutes> {
  const { db, settings, workflows, describeCall } = services;

  async function listPages(): Promise<PluginPages[]> {
    return (await listActivePlugins(db))
      .map(({ manifest: { id, name, description, pages, operations } }) => ({
        ...{ pluginId: id, name, description, pages },
        actions: operations.filter(({ surfaces }) => surfaces.includes("action")),
      }))
      .filter(({ pages, actions }) => pages.length + actions.length > 0);
  }

  return {
    listPages: async () => ({ items: await listPages() }),

    async runAction({ caller, body: { pluginId, action: id, input } }) {
      const plugin = (await listPages()).find((each) => each.pluginId === pluginId);
      const action = plugin?.actions.find((each) => each.id === id);
      if (!action) throw new Refusal(404, "No active plugin has that action.");
      if ((await countWaitingRuns(db, caller.id)) >= MAX_WAITING)
        throw new Refusal(429, `${MAX_WAITING} of your actions are already waiting for approval.`);
      const errand = await startErrand(db, {
        by: caller,
        notice: { text: `The action “${action.name}”`, path: "/pages" },
        call: await describeCall(operationToolName(pluginId, id), input),
        approvalSeconds: settings.ROVE_APPROVAL_SECONDS,
      });
      void followUp(workflows, errand);
      return { id: errand.turnId };
    },

    listActionRuns: ({ caller, query }) => listActionRuns(db, caller.id, query),
  };
}
