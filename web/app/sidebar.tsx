import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import {
  ArrowUpRight,
  CalendarClock,
  GitPullRequestArrow,
  LayoutDashboard,
  ScrollText,
  Search,
  Settings,
  ShieldCheck,
  SquarePen,
  Workflow,
} from "lucide-react";
import type { ReactNode } from "react";
import { usePendingCount } from "../approvals/live.ts";
import { ConversationList } from "../chat/conversation-list.tsx";
import { pagesQuery } from "../pages/queries.ts";
import { Wordmark } from "../ui/page.tsx";
import { AccountMenu } from "./account-menu.tsx";
import { useMe } from "./queries.ts";
import type { ShellDialog } from "./shortcuts.ts";

export function Sidebar({ onOpen }: { onOpen: (dialog: ShellDialog) => void }): ReactNode {
  const me = useMe();
  const hasPages = Boolean(useQuery(pagesQuery).data?.items.length);
  return (
    <nav aria-label="Main" className="flex h-full flex-col overflow-y-auto bg-panel">
      <div className="flex h-14 shrink-0 items-center px-5">
        <Wordmark />
      </div>
      <div className="space-y-0.5 px-2.5">
        <Link to="/" className="row">
          <SquarePen className="text-muted" />
          New conversation
        </Link>
        <button
          type="button"
          aria-keyshortcuts="Control+/"
          className="row"
          onClick={() => onOpen("search")}
        >
          <Search className="text-muted" />
          Search
          <span aria-hidden className="ml-auto text-muted text-xs pointer-coarse:hidden">
            Ctrl /
          </span>
        </button>
        <ApprovalsLink />
        <Link to="/schedules" className="row">
          <CalendarClock className="text-muted" />
          Schedules
        </Link>
        <Link to="/proposals" className="row">
          <GitPullRequestArrow className="text-muted" />
          Proposals
        </Link>
        {hasPages && (
          <Link to="/pages" className="row">
            <LayoutDashboard className="text-muted" />
            Pages & actions
          </Link>
        )}
        {me.role === "admin" && (
          <Link to="/audit" className="row">
            <ScrollText className="text-muted" />
            Audit log
          </Link>
        )}
        <Link to="/settings" className="row">
          <Settings className="text-muted" />
          Settings
        </Link>
        {me.role === "admin" && (
          <a href="/temporal" className="row">
            <Workflow className="text-muted" />
            Temporal
            <ArrowUpRight className="ml-auto size-3.5 text-muted" />
          </a>
        )}
      </div>
      <ConversationList />
      <AccountMenu onShortcuts={() => onOpen("shortcuts")} />
    </nav>
  );
}

export function ApprovalsLink(): ReactNode {
  const count = usePendingCount();
  return (
    <Link to="/approvals" className="row">
      <ShieldCheck className="text-muted" />
      Approvals{" "}
      {count > 0 && (
        <span className="relative ml-auto min-w-5 rounded-full bg-accent px-1.5 text-center font-semibold text-on-accent text-xs/5 tabular-nums">
          {count}
          <span className="sr-only"> pending</span>
        </span>
      )}
    </Link>
  );
}
