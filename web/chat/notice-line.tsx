import { Link } from "@tanstack/react-router";
import { Info } from "lucide-react";
import type { ReactNode } from "react";
import type { Guard } from "../../core/guards.ts";
import { printable } from "../../core/text.ts";
import { GuardBadge, GuardStanding, isLive, useGuard } from "../approvals/guard.tsx";
import type { Turn } from "./transcript.ts";

/** Rove's own news, as plain text. A guard's first notice goes on to show how it stands. */
export function NoticeLine({ text, path, guard }: NonNullable<Turn["notice"]>): ReactNode {
  const [to, query] = path?.split("?") ?? [];
  return (
    <div className="space-y-2">
      <p className="wrap-anywhere flex gap-2 text-[13px] text-muted">
        <Info className="mt-0.5 size-3.5" />
        <span className="whitespace-pre-line">
          {printable(text)}{" "}
          {to && (
            <Link to={to} search={Object.fromEntries(new URLSearchParams(query))} className="link">
              Open
            </Link>
          )}
        </span>
      </p>
      {guard && <LiveGuard told={guard} />}
    </div>
  );
}

function LiveGuard({ told }: { told: Guard }): ReactNode {
  const guard = useGuard(isLive(told) ? told.id : undefined).data ?? told;
  return <GuardStanding guard={guard} badge={<GuardBadge {...guard} />} />;
}
