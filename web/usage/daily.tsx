import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import type { UsageReport } from "../../core/api/usage.ts";
import { Segments } from "../ui/segments.tsx";
import { Chart } from "./chart.tsx";
import { everyDay, MEASURES, type Measure, MOST_DAYS } from "./figures.ts";
import { countDays, longDay } from "./period.ts";
import { useView } from "./queries.ts";
import { TotalsCells, TotalsTable } from "./table.tsx";

export function Daily({ report }: { report: UsageReport }): ReactNode {
  const [{ show }, change] = useView();
  const { from, to, total, byDay } = report;
  const usual = total.cost > 0 ? "cost" : "tokens";
  const measure: Measure = show === "cost" || show === "tokens" ? show : usual;
  return (
    <div className="rounded-xl border bg-card">
      <div className="space-y-3 p-4">
        <div className="flex items-center justify-between gap-4">
          <h3 className="font-medium">{MEASURES[measure]} per day</h3>
          <Segments
            name="show"
            label="Chart"
            options={MEASURES}
            value={measure}
            onChange={(show) => change({ show }, true)}
          />
        </div>
        <Chart days={everyDay(report)} measure={measure} />
        {measure === "cost" && total.unpriced > 0 && (
          <p className="flex items-center gap-2 text-[13px] text-muted">
            <span className="size-1.5 shrink-0 rounded-full bg-warn" />
            The day also had unpriced requests, which its bar leaves out.
          </p>
        )}
        {countDays(from, to) > MOST_DAYS && (
          <p className="text-[13px] text-muted">
            The chart shows the last {MOST_DAYS} days. The totals and tables cover the whole period.
          </p>
        )}
      </div>
      <details className="group border-t">
        <summary className="flex items-center gap-2 rounded-xl px-4 py-2.5 text-[13px] text-muted -outline-offset-2 hover:text-ink">
          <ChevronRight className="group-open:rotate-90" />
          Show the days with use as a table
        </summary>
        <TotalsTable subject="Day">
          {byDay.map((day) => (
            <tr key={day.key}>
              <th scope="row" className="font-normal">
                {longDay(day.key)}
              </th>
              <TotalsCells totals={day} />
            </tr>
          ))}
        </TotalsTable>
      </details>
    </div>
  );
}
