import { Check, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { UsageFilter } from "../../core/api/usage.ts";
import { Channel } from "../../core/people.ts";
import { CHANNELS } from "../audit/channels.ts";
import { Button } from "../ui/button.tsx";
import { Loaded } from "../ui/states.tsx";
import { useUsage, useView } from "./queries.ts";
import { TotalsCells, TotalsTable } from "./table.tsx";

const SUBJECTS = {
  personId: { title: "Person", groups: "byPerson" },
  model: { title: "Model", groups: "byModel" },
  channel: { title: "Channel", groups: "byChannel" },
} as const;
type Subject = keyof typeof SUBJECTS;

const FIRST_ROWS = 8;

function nameOf(subject: Subject, label: string): string {
  const channel = subject === "channel" && Channel.safeParse(label).data;
  return channel ? CHANNELS[channel] : label;
}

/** A row filters everything but its own table, whose other rows stay there to be picked instead. */
export function Breakdown({
  subject,
  filter,
}: {
  subject: Subject;
  filter: UsageFilter;
}): ReactNode {
  const [, change] = useView();
  const [all, setAll] = useState(false);
  const usage = useUsage({ ...filter, [subject]: undefined });
  const { title, groups } = SUBJECTS[subject];
  const picked = filter[subject];
  return (
    <Loaded query={usage}>
      {({ [groups]: rows }) =>
        rows.length > 0 && (
          <div className="overflow-hidden rounded-xl border bg-card">
            <TotalsTable subject={title}>
              {rows
                .filter(({ key }, index) => all || index < FIRST_ROWS || key === picked)
                .map((row) => (
                  <tr
                    key={row.key}
                    className={`relative ${row.key === picked ? "bg-accent-soft" : "hover:bg-hover"}`}
                  >
                    <th scope="row">
                      <button
                        type="button"
                        aria-pressed={row.key === picked}
                        onClick={() =>
                          change({ [subject]: row.key === picked ? undefined : row.key })
                        }
                        className="wrap-anywhere flex items-center gap-1.5 rounded-xs text-left font-medium after:absolute after:inset-0 aria-pressed:text-accent"
                      >
                        {nameOf(subject, row.label)}
                        {row.key === picked && <Check />}
                      </button>
                    </th>
                    <TotalsCells totals={row} />
                  </tr>
                ))}
            </TotalsTable>
            {rows.length > FIRST_ROWS && (
              <div className="border-t px-1.5 py-1">
                <Button look="quiet" size="small" onClick={() => setAll(!all)}>
                  {all ? "Show fewer" : `Show all ${rows.length}`}
                </Button>
              </div>
            )}
          </div>
        )
      }
    </Loaded>
  );
}

/** The filters in force, each a button that lifts it. `person` is the name that goes with `personId`. */
export function ActiveFilters({ person = "One person" }: { person?: string }): ReactNode {
  const [search, change] = useView();
  return (Object.keys(SUBJECTS) as Subject[]).map((subject) => {
    const value = search[subject];
    if (value === undefined) return null;
    const text = `${SUBJECTS[subject].title}: ${subject === "personId" ? person : nameOf(subject, value)}`;
    return (
      <button
        key={subject}
        type="button"
        aria-label={`Remove filter ${text}`}
        onClick={() => change({ [subject]: undefined })}
        className="flex h-9.5 max-w-full items-center gap-1.5 rounded-lg bg-accent-soft px-3 font-medium text-accent hover:text-accent-strong"
      >
        <span className="truncate">{text}</span>
        <X />
      </button>
    );
  });
}
