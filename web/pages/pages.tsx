import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { LayoutDashboard, Play } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { PageAction, PluginPages } from "../../core/plugins/pages.ts";
import { printable } from "../../core/text.ts";
import { api } from "../app/api.ts";
import { CallCard } from "../chat/call-card.tsx";
import { Button } from "../ui/button.tsx";
import { More } from "../ui/more.tsx";
import { None } from "../ui/none.tsx";
import { Page, Section } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { ActionForm } from "./action-form.tsx";
import { pagesQuery } from "./queries.ts";

export function Pages(): ReactNode {
  return (
    <Page
      title="Pages & actions"
      description="What your company's plugins offer. An action runs once it is approved."
      wide
    >
      <Loaded query={useQuery(pagesQuery)}>
        {({ items }) => (
          <div className={`grid items-start gap-10 ${items.length > 0 ? "lg:grid-cols-2" : ""}`}>
            <div className="min-w-0 space-y-10">
              {items.length === 0 && (
                <Empty icon={LayoutDashboard} title="No pages yet">
                  <p>They appear here when an admin activates a plugin that has some.</p>
                </Empty>
              )}
              {items.map((plugin) => (
                <Plugin key={plugin.pluginId} {...plugin} />
              ))}
            </div>
            <Runs />
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function Plugin({ pluginId, name, description, pages, actions }: PluginPages): ReactNode {
  const [open, setOpen] = useState<PageAction>();
  const buttons = (isHere: (id: string) => boolean): ReactNode => (
    <div className="flex flex-wrap gap-2 empty:hidden">
      {actions
        .filter(({ id }) => isHere(id))
        .map((action) => (
          <Button key={action.id} className="max-w-full" onClick={() => setOpen(action)}>
            <Play className="size-3.5 text-muted" />
            <span className="truncate">{printable(action.name)}</span>
          </Button>
        ))}
    </div>
  );
  return (
    <Section title={printable(name)} description={printable(description)}>
      {pages.map((page) => (
        <article key={page.id} className="wrap-anywhere space-y-3 rounded-xl border bg-card p-4">
          <h3 className="font-semibold">{printable(page.title)}</h3>
          <p className="whitespace-pre-wrap">{printable(page.content)}</p>
          {buttons((id) => page.actions.includes(id))}
        </article>
      ))}
      {buttons((id) => !pages.some((page) => page.actions.includes(id)))}
      {open && <ActionForm pluginId={pluginId} action={open} onClose={() => setOpen(undefined)} />}
    </Section>
  );
}

function Runs(): ReactNode {
  const runs = useInfiniteQuery({
    // Under this key, the inbox's stream keeps it up to date.
    queryKey: ["approvals", "action-runs"],
    initialPageParam: undefined as string | undefined,
    queryFn: ({ pageParam: cursor }) =>
      api.call("listActionRuns", { query: { limit: 10, cursor } }),
    getNextPageParam: (page) => page.nextCursor,
    select: ({ pages }) => pages.flatMap((page) => page.items),
  });
  return (
    <div className="min-w-0">
      <Section title="Your runs" description="The newest first. No model sees them.">
        <Loaded query={runs}>
          {(items) =>
            items.length === 0 ? (
              <None>You have not run an action yet.</None>
            ) : (
              items.map(({ output, ...run }) => {
                const ran = run.status === "succeeded" || run.status === "failed";
                const call = {
                  ...run,
                  kind: "call" as const,
                  output: output ?? "",
                  rule: ran ? "" : undefined,
                };
                return <CallCard key={run.id} call={call} behind={false} />;
              })
            )
          }
        </Loaded>
        <More query={runs}>Show older runs</More>
      </Section>
    </div>
  );
}
