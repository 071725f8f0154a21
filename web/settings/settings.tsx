import { Link, type LinkProps, Outlet } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { useDraft } from "../app/drafts.ts";
import { useMe } from "../app/queries.ts";
import { Page } from "../ui/page.tsx";

/** `draft` is the subject under which the tab keeps unsaved changes. */
const TABS: { to: LinkProps["to"]; label: string; adminOnly?: true; draft?: string }[] = [
  { to: "/settings/models", label: "Models", adminOnly: true, draft: "instructions" },
  { to: "/settings/mcp", label: "MCP servers", adminOnly: true },
  { to: "/settings/skills", label: "Skills", adminOnly: true },
  { to: "/settings/knowledge", label: "Knowledge", adminOnly: true },
  { to: "/settings/plugins", label: "Plugins", adminOnly: true },
  { to: "/settings/proposals", label: "Proposals", adminOnly: true },
  { to: "/settings/slack", label: "Slack", adminOnly: true },
  { to: "/settings/policy", label: "Policy", adminOnly: true, draft: "policy" },
  { to: "/settings/people", label: "People", adminOnly: true },
  { to: "/settings/sso", label: "Single sign-on", adminOnly: true },
  { to: "/settings/retention", label: "Retention", adminOnly: true },
  { to: "/settings/usage", label: "Usage" },
  { to: "/settings/account", label: "Account" },
  { to: "/settings/tokens", label: "API tokens" },
];

export function Settings(): ReactNode {
  const { role } = useMe();
  return (
    <Page title="Settings" wide>
      <nav aria-label="Settings" className="flex flex-wrap gap-x-6 border-b">
        {TABS.filter(({ adminOnly }) => role === "admin" || !adminOnly).map(
          ({ to, label, draft }) => (
            <Link
              key={to}
              to={to}
              className="relative flex items-center gap-1.5 whitespace-nowrap border-transparent border-b-2 py-2.5 font-medium text-muted -outline-offset-2 hover:text-ink aria-[current=page]:border-brand aria-[current=page]:text-ink"
            >
              {label}
              {draft && <UnsavedMark subject={draft} />}
            </Link>
          ),
        )}
      </nav>
      <div className="mt-8 space-y-12">
        <Outlet />
      </div>
    </Page>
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
