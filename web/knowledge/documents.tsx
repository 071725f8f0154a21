import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { type ReactNode, useState } from "react";
import { type Document, type KnowledgeStatus, MAX_QUERY_LENGTH } from "../../core/knowledge.ts";
import { plural } from "../../core/text.ts";
import { api } from "../app/api.ts";
import { Confirm } from "../ui/dialog.tsx";
import { CONTROL } from "../ui/form.tsx";
import { More } from "../ui/more.tsx";
import { None } from "../ui/none.tsx";
import { Badge } from "../ui/notice.tsx";
import { exact, fileSize } from "../ui/numbers.ts";
import { List, ListItem, Section } from "../ui/page.tsx";
import { Segments } from "../ui/segments.tsx";
import { Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { POLL_MS, refreshKnowledge } from "./queries.ts";

function remove(path: string): Promise<void> {
  return api.call("removeDocuments", { query: { path } }).then(refreshKnowledge);
}

function Row({
  id,
  path,
  title,
  status,
  problem,
  passages,
  bytes,
  updatedAt,
}: Document): ReactNode {
  return (
    <ListItem
      title={
        <>
          <Link to="/knowledge/$id" params={{ id }} className="link">
            {title}
          </Link>
          {status === "waiting" && <Badge tone="accent">Waiting</Badge>}
          {status === "failed" && <Badge tone="bad">Failed</Badge>}
        </>
      }
      detail={
        <>
          {path} · {fileSize(bytes)} · <Time at={updatedAt} />
          {problem && <p className={status === "failed" ? "text-bad" : "text-warn"}>{problem}</p>}
          {status !== "ready" && passages > 0 && <p>The earlier version is still searched.</p>}
        </>
      }
    >
      <Confirm verb="Remove" subject={path} onConfirm={() => remove(path)}>
        Rove will no longer find it, and links to it will say that it was removed.
      </Confirm>
    </ListItem>
  );
}

export function Documents({ status: { documents } }: { status: KnowledgeStatus }): ReactNode {
  const [filter, setFilter] = useState("");
  const [view, setView] = useState<"all" | "failed">("all");
  const query = useInfiniteQuery({
    queryKey: ["knowledge", "documents", filter, view],
    queryFn: ({ pageParam, signal }) =>
      api.call("listDocuments", {
        query: { filter, cursor: pageParam, status: view === "failed" ? view : undefined },
        signal,
      }),
    initialPageParam: "",
    getNextPageParam: (page) => page.nextCursor,
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) =>
      state.data?.pages.some(({ items }) => items.some(({ status }) => status === "waiting")) ||
      documents.waiting > 0
        ? POLL_MS
        : false,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
  });
  const folder = filter.replace(/\/$/, "");
  const isFolder = view === "all" && query.data?.some(({ path }) => path.startsWith(`${folder}/`));
  const total = documents.ready + documents.waiting + documents.failed;

  return (
    <Section
      title="Documents"
      description={`${plural(total, "document")}. Filter by a folder's path to remove all of it.`}
      action={
        isFolder && (
          <Confirm standalone verb="Remove" subject="the folder" onConfirm={() => remove(folder)}>
            Every document in {folder} will be removed.
          </Confirm>
        )
      }
    >
      <div className="flex flex-wrap gap-2 whitespace-nowrap">
        <input
          type="search"
          aria-label="Filter by path or title"
          placeholder="Filter by path or title"
          maxLength={MAX_QUERY_LENGTH}
          value={filter}
          onChange={({ target }) => setFilter(target.value)}
          className={`${CONTROL} h-9 flex-1 basis-48`}
        />
        <Segments
          name="view"
          label="Which documents"
          options={{ all: "All", failed: `Failed (${exact(documents.failed)})` }}
          value={view}
          onChange={setView}
        />
      </div>
      <Loaded query={query}>
        {(items) =>
          items.length === 0 ? (
            <None>No document matches.</None>
          ) : (
            <List>
              {items.map((document) => (
                <Row key={document.id} {...document} />
              ))}
            </List>
          )
        }
      </Loaded>
      <More query={query}>Show more</More>
    </Section>
  );
}
