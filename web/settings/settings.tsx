import { Link, type LinkProps, Outlet } from "@tanstack/react-router";
import { type ReactNode, useEffect, useRef } from "react";
import { useDraft } from "../app/drafts.ts";
import { useMe } from "../app/queries.ts";
import { useTitle } from "../ui/page.tsx";

/** `draft` is the subject under which the tab keeps unsaved changes. */
type Tab = { to: LinkProps["to"]; label: string; draft?: string };

const GROUPS: { title: string; adminOnly?: true; tabs: Tab[] }[] = [
  {
    title: "Agent",
    adminOnly: true,
    tabs: [
      { to: "/settings/models", label: "Models", draft: "instructions" },
      { to: "/settings/mcp", label: "MCP servers" },
      { to: "/settings/skills", label: "Skills" },
      { to: "/settings/knowledge", label: "Knowledge" },
      { to: "/settings/plugins", label: "Plugins" },
      { to: "/settings/proposals", label: "Proposals" },
    ],
  },
  {
    title: "Company",
    adminOnly: true,
    tabs: [
      { to: "/settings/policy", label: "Policy", draft: "policy" },
      { to: "/settings/people", label: "People" },
      { to: "/settings/sso", label: "Single sign-on" },
      { to: "/settings/slack", label: "Slack" },
      { to: "/settings/retention", label: "Retention" },
    ],
  },
  {
    title: "You",
    tabs: [
      { to: "/settings/usage", label: "Usage" },
      { to: "/settings/account", label: "Account" },
      { to: "/settings/tokens", label: "API tokens" },
    ],
  },
];

/** On a wide screen the tabs are a column in groups, and otherwise one row that scrolls. */
export function Settings(): ReactNode {
  const { role } = useMe();
  const nav = useRef<HTMLElement>(null);
  useTitle("Settings");
  useEffect(() => {
    nav.current
      ?.querySelector("[aria-current]")
      ?.scrollIntoView({ block: "nearest", inline: "center" });
  }, []);
  return (
    <div className="relative flex-1 overflow-y-auto [scrollbar-gutter:stable]">
      <div className="column grid max-w-7xl! grid-cols-1 items-start gap-x-8 gap-y-6 py-6 md:py-12 xl:grid-cols-[8.5rem_minmax(0,1fr)]">
        <h1 className="col-span-full font-semibold text-2xl tracking-tight">Settings</h1>
        <nav
          ref={nav}
          aria-label="Settings"
          className="relative flex gap-1 overflow-x-auto max-xl:border-b max-xl:pb-2 xl:sticky xl:top-6 xl:-ml-2.5 xl:flex-col xl:gap-5"
        >
          {GROUPS.filter(({ adminOnly }) => role === "admin" || !adminOnly).map(
            ({ title, tabs }) => (
              <div key={title} className="flex gap-1 xl:flex-col xl:gap-0.5">
                <p className="px-2.5 pb-1 font-medium text-muted text-xs max-xl:hidden">{title}</p>
                {tabs.map(({ to, label, draft }) => (
                  <Link
                    key={to}
                    to={to}
                    className="flex items-center gap-1.5 whitespace-nowrap rounded-lg px-2.5 py-1.5 font-medium -outline-offset-2 hover:bg-hover aria-[current=page]:bg-accent-soft aria-[current=page]:text-accent"
                  >
                    {label}
                    {draft && <UnsavedMark subject={draft} />}
                  </Link>
                ))}
              </div>
            ),
          )}
        </nav>
        <div className="space-y-12">
          <Outlet />
        </div>
      </div>
    </div>
  );
}

function UnsavedMark({ subject }: { subject: string }): ReactNode {
  const [draft] = useDraft(subject);
  return (
    draft && (
      <span className="size-1.5 rounded-full bg-warn">
        <span className="sr-only">, unsaved changes</span>
      </span>
    )
  );
}
