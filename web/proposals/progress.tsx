import { Check, X } from "lucide-react";
import type { ReactNode } from "react";
import { type Proposal, STEPS } from "../../core/proposals.ts";
import { printable } from "../../core/text.ts";
import { List } from "../ui/page.tsx";
import { Time } from "../ui/time.tsx";

const PRESENT_BARS: Partial<Record<Proposal["status"], string>> = {
  open: "border-brand",
  blocked: "border-warn",
};

export function Steps({ step, status, trial }: Proposal): ReactNode {
  const reached =
    status === "activated" || status === "rolled-back" ? STEPS.length : STEPS.indexOf(step);
  return (
    <ol aria-label="Steps" className="grid grid-cols-6 gap-1.5 text-xs sm:text-[13px]">
      {STEPS.map((name, place) => {
        const past = name === "test" && trial?.isOverridable ? "border-warn" : "border-good";
        const bar = place < reached ? past : place === reached ? PRESENT_BARS[status] : "";
        return (
          <li
            key={name}
            aria-current={place === reached ? "step" : undefined}
            className={`border-t-4 pt-1.5 capitalize ${bar ?? "border-edge"} ${place === reached ? "font-semibold" : "text-muted"}`}
          >
            {name}
          </li>
        );
      })}
    </ol>
  );
}

export function Timeline({ timeline }: Proposal): ReactNode {
  return (
    <ol className="space-y-3 border-l pl-4">
      {[...timeline.entries()].map(([place, { at, text }]) => (
        <li key={place} className="wrap-anywhere">
          {printable(text)}
          <div className="text-[13px] text-muted">
            <Time at={at} />
          </div>
        </li>
      ))}
    </ol>
  );
}

function Finding({
  check,
  hasPassed,
  text,
}: {
  check: string;
  hasPassed: boolean;
  text: string;
}): ReactNode {
  const Icon = hasPassed ? Check : X;
  return (
    <li className="flex gap-2.5 px-4 py-2 text-[13px]">
      <Icon className={`mt-0.5 size-3.5 ${hasPassed ? "text-good" : "text-bad"}`} />
      <span className="sr-only">{hasPassed ? "Passed" : "Failed"}</span>
      <span className="wrap-anywhere min-w-0 gap-3 sm:flex">
        <span className="block w-28 shrink-0 font-medium">{check}</span>
        <span className="text-muted">{printable(text)}</span>
      </span>
    </li>
  );
}

export function EvidenceList({ evidence, failedCheck, standing }: Proposal): ReactNode {
  return (
    <List>
      {evidence
        .filter(({ check }) => check !== failedCheck)
        .map(({ check, found }) => (
          <Finding key={check} check={check} hasPassed text={found} />
        ))}
      {failedCheck && <Finding check={failedCheck} hasPassed={false} text={standing} />}
    </List>
  );
}
