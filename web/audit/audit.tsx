import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { Link, useSearch } from "@tanstack/react-router";
import { BadgeCheck, Download, SearchX } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../app/api.ts";
import { Button, buttonStyle } from "../ui/button.tsx";
import { More } from "../ui/more.tsx";
import { useTitle } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Entries } from "./entries.tsx";
import { toFilter } from "./filter.ts";
import { Filters } from "./filters.tsx";
import { VerifyDialog } from "./verify.tsx";

const FORMATS = [
  ["jsonl", "JSON Lines"],
  ["csv", "CSV"],
] as const;

export function Audit(): ReactNode {
  useTitle("Audit log");
  const search = useSearch({ from: "/signed-in/shell/audit" });
  const filter = toFilter(search);
  const [verifying, setVerifying] = useState(false);
  const entries = useInfiniteQuery({
    queryKey: ["audit", filter],
    queryFn: ({ pageParam: cursor, signal }) =>
      api.call("listAudit", { query: { ...filter, cursor }, signal }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.nextCursor,
    select: ({ pages }) => pages.flatMap((page) => page.items),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });

  return (
    <div className="relative flex-1 overflow-y-auto [scrollbar-gutter:stable]">
      <div className="mx-auto max-w-7xl space-y-5 px-4 py-6 sm:px-6 md:py-12">
        <div className="flex flex-wrap items-end justify-between gap-4">
          <div>
            <h1 className="font-semibold text-2xl tracking-tight">Audit log</h1>
            <p className="mt-1.5 text-muted">
              Every request, vote, call, sign-in and change of settings, newest first.
            </p>
          </div>
          <div className="flex flex-wrap gap-2">
            {entries.data &&
              FORMATS.map(([format, label]) => (
                <a
                  key={format}
                  href={api.url("exportAudit", { query: { ...filter, format } })}
                  download
                  aria-label={`Export as ${label}`}
                  className={buttonStyle()}
                >
                  <Download />
                  {label}
                </a>
              ))}
            <Button look="primary" onClick={() => setVerifying(true)}>
              <BadgeCheck />
              Verify…
            </Button>
          </div>
        </div>
        <Filters search={search} />
        {Object.keys(filter).length > 0 && (
          <p className="text-[13px] text-muted">
            {filter.callId ? "Showing one call's trail." : "Showing entries that match."} Exports
            hold only these.{" "}
            <Link to="/audit" search={{}} activeOptions={{ exact: true }} className="link">
              Clear filters
            </Link>
          </p>
        )}
        <Loaded query={entries}>
          {(items) =>
            items.length === 0 ? (
              <Empty icon={SearchX} title="No entry matches">
                <p>Try fewer filters, or a longer stretch of time.</p>
              </Empty>
            ) : (
              <div aria-busy={entries.isPlaceholderData} className="space-y-5">
                <Entries entries={items} />
                <More query={entries}>Show older entries</More>
              </div>
            )
          }
        </Loaded>
      </div>
      {verifying && <VerifyDialog onClose={() => setVerifying(false)} />}
    </div>
  );
}
