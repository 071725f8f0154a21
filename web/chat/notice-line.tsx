import { Link } from "@tanstack/react-router";
import { Info } from "lucide-react";
import type { ReactNode } from "react";
import { printable } from "../../core/text.ts";
import type { Turn } from "./transcript.ts";

/** Rove's own news, as plain text. */
export function NoticeLine({ text, path }: NonNullable<Turn["notice"]>): ReactNode {
  const [to, query] = path?.split("?") ?? [];
  return (
    <p className="wrap-anywhere flex gap-2 text-[13px] text-muted">
      <Info className="mt-0.5 size-3.5" />
      <span>
        {printable(text)}{" "}
        {to && (
          <Link to={to} search={Object.fromEntries(new URLSearchParams(query))} className="link">
            Open
          </Link>
        )}
      </span>
    </p>
  );
}
