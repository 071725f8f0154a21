import { Link, type LinkProps, Outlet, useLocation } from "@tanstack/react-router";
import { ChevronDown } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { useDraft } from "../app/drafts.ts";
import { useMe } from "../app/queries.ts";
import { buttonStyle } from "../ui/button.tsx";
import { useTitle } from "../ui/page.tsx";

/** `draft` is the subject under which the tab keeps unsaved changes. */
type Tab = { to: LinkProps["to"]; label: string; draft?: string };
type Group = { title: string; tabs: Tab[] };

/** Everyone's to an admin, and their own to anyone else. */
const USAGE: Tab = { to: "/settings/usage", label: "Usage" };

const OWN: Tab[] = [
  { to: "/settings/account", label: "Account" },
  { to: "/settings/tokens", label: "API tokens" },
];

const FOR_ADMINS: Group[] = [
  {
    title: "Agent",
    tabs: [
      { to: "/settings/models", label: "Models" },
      { to: "/settings/instructions", label: "Instructions", draft: "instructions" },
      { to: "/settings/skills", label: "Skills" },
      { to: "/settings/knowledge", label: "Knowledge" },
    ],
  },
  {
    title: "Connections",
    tabs: [
      { to: "/settings/mcp", label: "MCP servers" },
      { to: "/settings/slack", label: "Slack" },
      { to: "/settings/plugins", label: "Plugins" },
      { to: "/settings/proposals", label: "Proposals" },
    ],
  },
  {
    title: "Controls",
    tabs: [
      { to: "/settings/policy", label: "Policy", draft: "policy" },
      { to: "/settings/budgets", label: "Budgets" },
      { to: "/settings/retention", label: "Retention" },
    ],
  },
  {
    title: "Company",
    tabs: [
      { to: "/settings/people", label: "People" },
      { to: "/settings/sso", label: "Single sign-on" },
      USAGE,
    ],
  },
  { title: "You", tabs: OWN },
];

const FOR_OTHERS: Group[] = [{ title: "You", tabs: [...OWN, USAGE] }];

export function Settings(): ReactNode {
  const groups = useMe().role === "admin" ? FOR_ADMINS : FOR_OTHERS;
  const { pathname } = useLocation();
  const current = groups.flatMap(({ tabs }) => tabs).find(({ to }) => to === pathname);
  useTitle(current ? `${current.label} · Settings` : "Settings");
  return (
    <div className="relative flex-1 overflow-y-auto [scrollbar-gutter:stable]">
      <div className="column grid max-w-6xl! grid-cols-1 items-start gap-x-10 gap-y-6 py-6 md:py-10 xl:grid-cols-[9rem_minmax(0,1fr)]">
        <Tabs groups={groups} />
        {/* Beside the column, the first section's heading is the tab's title. */}
        <div className="space-y-12 xl:[&>section:first-child>:first-child_h2]:text-xl">
          <Outlet />
        </div>
      </div>
    </div>
  );
}

/** A column on a wide screen. Otherwise they unfold from a button. */
function Tabs({ groups }: { groups: Group[] }): ReactNode {
  const [open, setOpen] = useState(false);
  const toggle = useRef<HTMLButtonElement>(null);

  function close(): void {
    if (open) toggle.current?.focus();
    setOpen(false);
  }

  return (
    <div className="max-xl:border-b max-xl:pb-4">
      <div className="flex items-center justify-between">
        <h1 className="font-semibold text-xl tracking-tight">Settings</h1>
        <button
          ref={toggle}
          type="button"
          aria-expanded={open}
          onClick={() => setOpen(!open)}
          className={`${buttonStyle()} xl:hidden`}
        >
          All settings
          <ChevronDown className={open ? "rotate-180" : ""} />
        </button>
      </div>
      <nav
        aria-label="Settings"
        className={`-mx-2.5 mt-5 grid grid-cols-2 gap-4 sm:grid-cols-3 xl:grid-cols-1 ${open ? "" : "max-xl:hidden"}`}
      >
        {groups.map(({ title, tabs }) => (
          <div key={title}>
            <p className="px-2.5 pb-1 font-medium text-muted text-xs">{title}</p>
            {tabs.map(({ to, label, draft }) => (
              <Link
                key={to}
                to={to}
                onClick={close}
                className="flex h-9 items-center gap-1.5 whitespace-nowrap rounded-lg px-2.5 -outline-offset-2 hover:bg-hover aria-[current=page]:bg-accent-soft aria-[current=page]:font-medium aria-[current=page]:text-accent xl:h-7.5"
              >
                {label}
                {draft && <UnsavedMark subject={draft} />}
              </Link>
            ))}
          </div>
        ))}
      </nav>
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
