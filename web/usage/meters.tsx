import type { ReactNode } from "react";
import { type Budget, dollars, type Totals } from "../../core/usage.ts";
import { compact } from "../ui/numbers.ts";
import { describeCost, spentOf } from "./figures.ts";

const NEARLY = 0.8;

/** A month's use beside a budget: one meter for each limit that it has. */
export function Meters({
  name,
  budget,
  used,
}: {
  name: string;
  budget: Budget;
  used: Totals;
}): ReactNode {
  const { cost, tokens } = spentOf(used);
  if (budget.cost === undefined && budget.tokens === undefined) {
    return (
      <p className="flex justify-between gap-3 text-[13px] tabular-nums">
        <span className="font-medium">
          {used.requests > 0 ? `${describeCost(used)} · ${compact(tokens)} tokens` : "No use yet"}
        </span>
        <span className="text-muted">No limit</span>
      </p>
    );
  }
  return (
    <div className="space-y-3">
      {budget.cost !== undefined && (
        <Meter
          label={`${name}, in dollars`}
          value={cost}
          max={budget.cost}
          spent={describeCost(used)}
          limit={dollars(budget.cost)}
        />
      )}
      {budget.tokens !== undefined && (
        <Meter
          label={`${name}, in tokens`}
          value={tokens}
          max={budget.tokens}
          spent={`${compact(tokens)} tokens`}
          limit={compact(budget.tokens)}
        />
      )}
    </div>
  );
}

type MeterProps = { label: string; value: number; max: number; spent: string; limit: string };

function Meter({ label, value, max, spent, limit }: MeterProps): ReactNode {
  const share = value >= max ? 1 : value / max;
  const colour = share === 1 ? "bg-bad" : share >= NEARLY ? "bg-warn" : "bg-brand";
  const standing = share === 1 ? "Used up" : `${Math.floor(share * 100)}%`;
  return (
    // biome-ignore lint/a11y/useSemanticElements: <meter> can hold no text, and ignores the theme.
    <div
      role="meter"
      aria-label={label}
      aria-valuenow={Math.floor(share * 100)}
      aria-valuetext={`${spent}, limit ${limit}: ${standing}`}
    >
      <div className="flex justify-between gap-3 text-[13px] tabular-nums">
        <span className="font-medium">{spent}</span>
        <span className="text-muted">
          <span className={share === 1 ? "font-medium text-bad" : ""}>{standing}</span>
          {share === 1 ? " · limit " : " of "}
          {limit}
        </span>
      </div>
      <div className="mt-1.5 h-2 overflow-hidden rounded-full bg-hover">
        <div style={{ width: `${share * 100}%` }} className={`h-full rounded-full ${colour}`} />
      </div>
    </div>
  );
}
