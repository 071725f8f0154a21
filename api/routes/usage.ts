import type { usageRoutes } from "../../core/api/usage.ts";
import { Refusal } from "../../core/errors.ts";
import { budgetOf, readBudgets, readSpent, readUsage, saveBudgets } from "../../db/usage.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function usageHandlers({ db }: Services): Handlers<typeof usageRoutes> {
  return {
    getUsage({ caller, query }) {
      if (query.from && query.to && query.from > query.to)
        throw new Refusal(400, "from: It is after to.");
      if (caller.role === "admin") return readUsage(db, query);
      if ((query.personId ?? caller.id) !== caller.id)
        throw new Refusal(403, "Only an admin can see other people's usage.");
      return readUsage(db, { ...query, personId: caller.id });
    },

    getMyBudget: async ({ caller }) => ({
      budget: budgetOf(await readBudgets(db), caller.id),
      spent: await readSpent(db, caller.id),
    }),

    getBudgets: () => readBudgets(db),

    async setBudgets({ caller, body }) {
      await saveBudgets(db, caller, body);
      return body;
    },
  };
}
