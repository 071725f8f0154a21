import { Check, ChevronRight, X } from "lucide-react";
import type { ReactNode } from "react";
import {
  type Comparison,
  type Run,
  SIDES,
  type Side,
  type Trial,
  type Verdict,
} from "../../core/cases.ts";
import { printable } from "../../core/text.ts";
import { Badge, type Tone } from "../ui/notice.tsx";
import { List } from "../ui/page.tsx";

const VERDICTS: Record<Verdict, [label: string, tone: Tone]> = {
  worse: ["Worse", "bad"],
  "not judged": ["Not judged", "warn"],
  better: ["Better", "good"],
  "the same": ["The same", "neutral"],
};

const SIDE_LABELS: Record<Side, string> = { present: "Present", proposed: "Proposed" };

/** The sides stay beside each other at any width. */
const SIDE_BY_SIDE = "grid grid-cols-2 gap-x-4 pl-5.5 text-[13px] *:min-w-0";

type Row = Comparison & Partial<Pick<Trial["cases"][number], "runs">>;

function Head({ name, verdict, runs, ...scores }: Row): ReactNode {
  const [label, tone] = verdict ? VERDICTS[verdict] : (["Waiting", "accent"] as const);
  return (
    <>
      <span className="flex items-start gap-2">
        <ChevronRight
          className={`mt-1.25 size-3.5 text-muted group-open/case:rotate-90 ${runs ? "" : "invisible"}`}
        />
        <span className="wrap-anywhere mt-0.5 min-w-0 flex-1 font-medium">{printable(name)}</span>
        <Badge tone={tone}>{label}</Badge>
      </span>
      <span className={`mt-0.5 ${SIDE_BY_SIDE}`}>
        {SIDES.map((side) => (
          <span key={side}>
            <span className="text-muted max-sm:block">{SIDE_LABELS[side]}: </span>
            {scores[side]}
          </span>
        ))}
      </span>
    </>
  );
}

function Calls({ calls }: Run): ReactNode {
  return (
    <ol aria-label="Calls" className="space-y-0.5 text-muted empty:hidden">
      {[...calls.entries()].map(([place, { tool, gist, isUnrecorded }]) => (
        <li key={place}>
          {printable(tool)} <code className="text-ink text-xs">{printable(gist)}</code>
          {isUnrecorded && " (no recorded result)"}
        </li>
      ))}
    </ol>
  );
}

function RunDetails({ run }: { run: Run }): ReactNode {
  return (
    <>
      {run.fault ? (
        <p className="text-warn">{printable(run.fault)}</p>
      ) : (
        <>
          <ul className="space-y-0.5">
            {[...run.checks.entries()].map(([place, { expected, isMet }]) => (
              <li key={place} className={`flex gap-1.5 ${isMet ? "" : "text-bad"}`}>
                {isMet ? (
                  <Check className="mt-0.75 size-3.5 text-good" />
                ) : (
                  <X className="mt-0.75 size-3.5" />
                )}
                <span className="sr-only">{isMet ? "Met:" : "Not met:"}</span>
                {printable(expected)}
              </li>
            ))}
          </ul>
          <Calls {...run} />
        </>
      )}
      {run.said && (
        <blockquote className="overflow-hidden whitespace-pre-wrap rounded-lg border bg-well px-2.5 py-2">
          {printable(run.said)}
        </blockquote>
      )}
    </>
  );
}

/** Each case with the present and the proposed skills. One that the viewer may read unfolds. */
export function Comparisons({ cases }: { cases: Row[] }): ReactNode {
  return (
    <List>
      {[...cases.entries()].map(([place, row]) => (
        <li key={`${place} ${row.name}`} className="whitespace-normal px-3 py-2.5">
          {row.runs ? (
            <details className="group/case">
              <summary className="list-none rounded-sm">
                <Head {...row} />
              </summary>
              <div className={`wrap-anywhere mt-3 ${SIDE_BY_SIDE}`}>
                {SIDES.map((side) => {
                  const run = row.runs?.[side];
                  return (
                    <figure key={side} aria-label={SIDE_LABELS[side]} className="space-y-2">
                      {run && <RunDetails run={run} />}
                    </figure>
                  );
                })}
              </div>
            </details>
          ) : (
            <Head {...row} />
          )}
        </li>
      ))}
    </List>
  );
}
