import { Link, type LinkProps, Outlet } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { useMe } from "../app/queries.ts";
import { Page } from "../ui/page.tsx";

const TABS: { to: LinkProps["to"]; label: string; adminOnly?: true }[] = [
  { to: "/settings/models", label: "Models", adminOnly: true },
  { to: "/settings/tokens", label: "API tokens" },
];

export function Settings(): ReactNode {
  const { role } = useMe();
  return (
    <Page title="Settings">
      <nav aria-label="Settings" className="flex gap-6 overflow-x-auto border-b">
        {TABS.filter(({ adminOnly }) => role === "admin" || !adminOnly).map(({ to, label }) => (
          <Link
            key={to}
            to={to}
            className="whitespace-nowrap border-transparent border-b-2 py-2.5 font-medium text-muted -outline-offset-2 hover:text-ink aria-[current=page]:border-brand aria-[current=page]:text-ink"
          >
            {label}
          </Link>
        ))}
      </nav>
      <div className="mt-8 space-y-12">
        <Outlet />
      </div>
    </Page>
  );
}
