import { useQuery } from "@tanstack/react-query";
import { ChartColumn } from "lucide-react";
import type { ReactNode } from "react";
import type { UsageFilter, UsageReport } from "../../core/api/usage.ts";
import { plural } from "../../core/text.ts";
import { useMe } from "../app/queries.ts";
import { accountsQuery } from "../settings/people-queries.ts";
import { Notice } from "../ui/notice.tsx";
import { compact, exact } from "../ui/numbers.ts";
import { Section } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { ActiveFilters, Breakdown } from "./breakdown.tsx";
import { Daily } from "./daily.tsx";
import { describeCost, spentOf } from "./figures.ts";
import { MyBudget } from "./my-budget.tsx";
import { dayOf, describeDays, toFilter } from "./period.ts";
import { PeriodPicker } from "./period-picker.tsx";
import { useUsage, useView } from "./queries.ts";

export function Usage(): ReactNode {
  const me = useMe();
  const isAdmin = me.role === "admin";
  const [search] = useView();
  const people = useQuery({ ...accountsQuery, enabled: isAdmin }).data ?? [me];
  const today = dayOf(Date.now());
  const filter = toFilter(search, today);
  return (
    <>
      <Section
        title="Usage"
        description={`${isAdmin ? "Everyone's" : "Your own"} tokens and cost, in US dollars. Days are in UTC.`}
      >
        <div className="flex flex-wrap items-end gap-3">
          <PeriodPicker today={today} />
          <ActiveFilters person={people.find(({ id }) => id === search.personId)?.name} />
        </div>
        {typeof filter === "string" ? (
          <Notice tone="bad">{filter}</Notice>
        ) : (
          <Report filter={filter} everyone={isAdmin} />
        )}
      </Section>
      <MyBudget />
    </>
  );
}

function Report({ filter, everyone }: { filter: UsageFilter; everyone: boolean }): ReactNode {
  const usage = useUsage(filter);
  const filtered = filter.personId ?? filter.channel ?? filter.model;
  return (
    <Loaded query={usage}>
      {(report) => (
        <div
          aria-busy={usage.isPlaceholderData}
          className="space-y-4 transition-opacity aria-busy:opacity-60 aria-busy:delay-300"
        >
          {report.total.requests > 0 ? (
            <>
              <Summary report={report} />
              <Daily report={report} />
              <p className="pt-2 text-[13px] text-muted">Pick a row to filter the rest by it.</p>
            </>
          ) : (
            <div className="rounded-xl border bg-card">
              <Empty
                icon={ChartColumn}
                title={filtered ? "No use matches" : "No use in this period"}
              >
                <p>{describeDays(report.from, report.to)}</p>
              </Empty>
            </div>
          )}
          {everyone && <Breakdown subject="personId" filter={filter} />}
          <Breakdown subject="model" filter={filter} />
          <Breakdown subject="channel" filter={filter} />
        </div>
      )}
    </Loaded>
  );
}

function Summary({ report: { from, to, total } }: { report: UsageReport }): ReactNode {
  const { requests, inputTokens, outputTokens, cost, unpriced, estimated } = total;
  const figures = [
    ["Cost", describeCost(total), describeDays(from, to)],
    [
      "Tokens",
      compact(spentOf(total).tokens),
      `${compact(inputTokens)} in, ${compact(outputTokens)} out`,
    ],
    ["Requests", exact(requests), "Including retries"],
  ];
  return (
    <>
      <dl className="grid grid-cols-2 gap-3 sm:grid-cols-3 sm:gap-4">
        {figures.map(([label, value, detail]) => (
          <div
            key={label}
            className="rounded-xl border bg-card px-4 py-3.5 max-sm:first:col-span-2"
          >
            <dt className="text-[13px] text-muted">{label}</dt>
            <dd className="mt-0.5 font-semibold text-2xl tracking-tight">{value}</dd>
            <dd className="mt-0.5 text-[13px] text-muted">{detail}</dd>
          </div>
        ))}
      </dl>
      {unpriced + estimated > 0 && (
        <Notice tone="neutral">
          {unpriced > 0 && (
            <p>
              <span className="font-medium text-ink">Unpriced: {plural(unpriced, "request")}.</span>{" "}
              The model had no prices at the time, so only the tokens are counted.
              {cost > 0 && " A cost marked + leaves such requests out."}
            </p>
          )}
          {estimated > 0 && (
            <p>
              <span className="font-medium text-ink">
                Estimated: {plural(estimated, "request")}.
              </span>{" "}
              The reply was cut short or came without counts, so Rove estimated the tokens.
            </p>
          )}
        </Notice>
      )}
    </>
  );
}
