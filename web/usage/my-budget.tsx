import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { plural } from "../../core/text.ts";
import { reachedLimit } from "../../core/usage.ts";
import { useMe } from "../app/queries.ts";
import { buttonStyle } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import { Section } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Meters } from "./meters.tsx";
import { myBudgetQuery, useUsage } from "./queries.ts";

export function MyBudget(): ReactNode {
  const { id, role } = useMe();
  const standing = useQuery(myBudgetQuery);
  // The budget's own figures do not say what was unpriced.
  const month = useUsage({ personId: id });
  const edit = role === "admin" && (
    <Link to="/settings/budgets" className={buttonStyle()}>
      Set budgets
    </Link>
  );
  return (
    <Section
      title="My budget"
      description="Your use this month. It starts afresh on the 1st (UTC). A budget for the whole company may apply as well."
      action={edit}
    >
      <Loaded query={standing}>
        {({ budget, spent }) => (
          <Loaded query={month}>
            {({ total }) => (
              <div className="space-y-3 rounded-xl border bg-card p-4">
                <Meters name="My budget" budget={budget} used={total} />
                {budget.cost !== undefined && total.unpriced > 0 && (
                  <p className="text-[13px] text-muted">
                    The limit in dollars does not count your{" "}
                    {plural(total.unpriced, "unpriced request")}.
                  </p>
                )}
                {reachedLimit(budget, spent) && (
                  <Notice tone="warn">
                    Your budget is used up. Rove will answer you again next month, or once an admin
                    has raised it.
                  </Notice>
                )}
              </div>
            )}
          </Loaded>
        )}
      </Loaded>
    </Section>
  );
}
