import { Link, type LinkProps } from "@tanstack/react-router";
import { ArrowLeft } from "lucide-react";
import type { ReactNode } from "react";

/** From one thing to the list that it is in. */
export function BackLink({ to, children }: { to: LinkProps["to"]; children: string }): ReactNode {
  return (
    <Link
      to={to}
      activeOptions={{ exact: true }}
      className="flex w-fit items-center gap-1.5 rounded-sm text-muted hover:text-ink"
    >
      <ArrowLeft />
      {children}
    </Link>
  );
}
