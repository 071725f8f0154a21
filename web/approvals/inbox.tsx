import { Link, useSearch } from "@tanstack/react-router";
import { Snowflake } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useMe } from "../app/queries.ts";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { FreezeDialog } from "./freeze-dialogs.tsx";
import { History } from "./history.tsx";
import { useListKeys } from "./keys.tsx";
import { Linked } from "./linked.tsx";
import { useFrozen } from "./live.ts";
import { NotifyButton } from "./notify-button.tsx";
import { Waiting } from "./waiting.tsx";

const TABS = [
  { label: "Waiting", search: {} },
  { label: "History", search: { view: "history" } },
];

export function Inbox(): ReactNode {
  const { view, id } = useSearch({ from: "/signed-in/shell/approvals" });
  const { role } = useMe();
  const frozen = useFrozen();
  const [freezing, setFreezing] = useState(false);
  const [problem, setProblem] = useState<string>();
  useListKeys();
  return (
    <Page title="Approvals" description="Nothing here runs until someone allows it.">
      <div className="mb-6 flex items-center gap-1 border-b">
        <nav aria-label="Approvals" className="mr-auto flex gap-4 sm:gap-6">
          {TABS.map(({ label, search }) => (
            <Link
              key={label}
              to="/approvals"
              search={search}
              activeOptions={{ exact: true }}
              className="border-transparent border-b-2 py-2.5 font-medium text-muted -outline-offset-2 hover:text-ink aria-[current=page]:border-brand aria-[current=page]:text-ink"
            >
              {label}
            </Link>
          ))}
        </nav>
        <NotifyButton onProblem={setProblem} />
        {role !== "member" && !frozen && (
          <Button look="quiet" size="small" onClick={() => setFreezing(true)}>
            <Snowflake className="size-3.5" />
            Freeze…
          </Button>
        )}
      </div>
      {problem && (
        <div className="mb-6">
          <Notice tone="warn">{problem}</Notice>
        </div>
      )}
      <div data-keys>
        {id ? <Linked key={id} id={id} /> : view === "history" ? <History /> : <Waiting />}
      </div>
      {freezing && <FreezeDialog onClose={() => setFreezing(false)} />}
    </Page>
  );
}
