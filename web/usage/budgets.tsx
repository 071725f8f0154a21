import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Account } from "../../core/api/people.ts";
import type { UsageReport } from "../../core/api/usage.ts";
import { type Budget, type Budgets, reachedLimit, type Totals } from "../../core/usage.ts";
import { accountsQuery } from "../settings/people-queries.ts";
import { Button } from "../ui/button.tsx";
import { Confirm } from "../ui/dialog.tsx";
import { Badge } from "../ui/notice.tsx";
import { List, Section } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { BudgetDialog, type Editing } from "./budget-dialog.tsx";
import { NOTHING, nearestToLimit, spentOf } from "./figures.ts";
import { Meters } from "./meters.tsx";
import { budgetsQuery, changeBudgets, useUsage } from "./queries.ts";

export function CompanyBudgets(): ReactNode {
  const budgets = useQuery(budgetsQuery);
  const accounts = useQuery(accountsQuery);
  const month = useUsage({});
  const all = {
    data: budgets.data &&
      accounts.data &&
      month.data && { budgets: budgets.data, accounts: accounts.data, month: month.data },
    error: budgets.error ?? accounts.error ?? month.error,
    refetch: () => Promise.all([budgets, accounts, month].map((query) => query.refetch())),
  };
  if (all.data) return <BudgetList {...all.data} />;
  return (
    <Section title="Monthly budgets">
      <Loaded query={all}>{() => null}</Loaded>
    </Section>
  );
}

function removeOverride(id: string): Promise<void> {
  return changeBudgets(({ people: { [id]: _removed, ...people }, ...rest }) => ({
    ...rest,
    people,
  }));
}

type Props = { budgets: Budgets; accounts: Account[]; month: UsageReport };

function BudgetList({
  budgets: { overall, perPerson, people },
  accounts,
  month,
}: Props): ReactNode {
  const [editing, setEditing] = useState<Editing>();
  const covered = month.byPerson.filter(({ key }) => !people[key]);
  const nearest = nearestToLimit(covered, perPerson);
  const stopped = covered.filter((used) => reachedLimit(perPerson, spentOf(used))).length;
  const candidates = accounts.filter(({ id, active }) => active && !people[id]);

  const edit = (title: string, whose: string, budget: Budget): ReactNode => (
    <Button
      look="quiet"
      size="small"
      aria-label={`Edit ${title}`}
      onClick={() => setEditing({ title: `Edit ${title}`, whose, budget })}
    >
      Edit
    </Button>
  );
  const add = (
    <Button
      disabled={candidates.length === 0}
      onClick={() => setEditing({ title: "Add an override", whose: candidates, budget: perPerson })}
    >
      <Plus />
      Add override
    </Button>
  );
  return (
    <Section
      title="Monthly budgets"
      description={
        <>
          Rove stops answering once a budget is used up. Each is shown with{" "}
          <Link to="/settings/usage" className="link">
            this month's use
          </Link>
          . An override takes the place of the per-person budget for one person.
        </>
      }
      action={add}
    >
      <List>
        <Row name="Overall" detail="Everyone together" budget={overall} used={month.total}>
          {edit("the overall budget", "overall", overall)}
        </Row>
        <Row
          name="Per person"
          detail={
            nearest
              ? `Highest use: ${nearest.label}${stopped > 1 ? `. Used up by ${stopped} people` : ""}`
              : "Each person without an override"
          }
          budget={perPerson}
          used={nearest}
        >
          {edit("the per-person budget", "perPerson", perPerson)}
        </Row>
        {accounts.map(({ id, name, email }) => {
          const budget = people[id];
          return (
            budget && (
              <Row
                key={id}
                name={name}
                isOverride
                detail={email}
                budget={budget}
                used={month.byPerson.find(({ key }) => key === id)}
              >
                {edit(`the override for ${name}`, id, budget)}
                <Confirm
                  verb="Remove"
                  subject={`the override for ${name}`}
                  onConfirm={() => removeOverride(id)}
                >
                  The per-person budget applies to them again, from their next request.
                </Confirm>
              </Row>
            )
          );
        })}
      </List>
      {editing && <BudgetDialog {...editing} onClose={() => setEditing(undefined)} />}
    </Section>
  );
}

type RowProps = {
  name: string;
  detail: string;
  budget: Budget;
  used?: Totals;
  isOverride?: boolean;
  children: ReactNode;
};

function Row({ name, detail, budget, used = NOTHING, isOverride, children }: RowProps): ReactNode {
  return (
    <li className="grid grid-cols-[1fr_auto] items-center gap-x-6 gap-y-2 px-4 py-3 lg:grid-cols-[1fr_1.25fr_7rem]">
      <div className="wrap-anywhere">
        <div className="flex flex-wrap items-center gap-x-2 font-medium">
          {name}
          {isOverride && <Badge tone="neutral">Override</Badge>}
        </div>
        <div className="mt-0.5 text-[13px] text-muted">{detail}</div>
      </div>
      <div className="max-lg:order-last max-lg:col-span-2">
        <Meters name={name} budget={budget} used={used} />
      </div>
      <div className="-mr-2 flex justify-end gap-1">{children}</div>
    </li>
  );
}
