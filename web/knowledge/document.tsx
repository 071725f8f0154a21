import { useQuery } from "@tanstack/react-query";
import { useParams, useSearch } from "@tanstack/react-router";
import { FileX } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import type { Output } from "../../core/api/client.ts";
import { placeOf } from "../../core/knowledge.ts";
import { printable } from "../../core/text.ts";
import { api, isRefusal } from "../app/api.ts";
import { Notice } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";

const ROUTE = "/signed-in/shell/knowledge/$id";
const PASSAGE = "wrap-anywhere block whitespace-pre-wrap";

function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "center" });
  element?.focus({ preventScroll: true });
}

/** Plain text, so that nothing in a document can fetch, link or run. */
function Text({ document, passages }: Output<"getDocument">): ReactNode {
  const { passage: marked } = useSearch({ from: ROUTE });
  const places = passages.map(placeOf);
  return (
    <div className="space-y-4">
      {passages.length === 0 ? (
        <Notice tone={document.problem ? "bad" : "neutral"}>
          {document.problem ?? "This document has not been read yet."}
        </Notice>
      ) : (
        marked &&
        !passages.some(({ key }) => key === marked) && (
          <Notice tone="warn">
            This document has changed, and the passage that was linked is no longer in it.
          </Notice>
        )
      )}
      {passages.map(({ key, text }, index) => (
        <Fragment key={key}>
          {places[index] && places[index] !== places[index - 1] && (
            <h2 dir="auto" className="wrap-anywhere pt-3 font-semibold text-base">
              {printable(places[index])}
            </h2>
          )}
          {key === marked ? (
            <mark
              ref={reveal}
              tabIndex={-1}
              dir="auto"
              className={`${PASSAGE} -mx-3 rounded-lg bg-accent-soft px-3 py-2 text-ink outline-none`}
            >
              {printable(text)}
            </mark>
          ) : (
            <p dir="auto" className={PASSAGE}>
              {printable(text)}
            </p>
          )}
        </Fragment>
      ))}
    </div>
  );
}

export function DocumentPage(): ReactNode {
  const { id } = useParams({ from: ROUTE });
  const query = useQuery({
    queryKey: ["knowledge", "document", id],
    queryFn: () => api.call("getDocument", { params: { id } }),
  });
  if (isRefusal(query.error, 404) || isRefusal(query.error, 400)) {
    return (
      <Page title="Document">
        <Empty icon={FileX} title="This document is not here">
          <p>It has been removed, or the link is incomplete.</p>
        </Empty>
      </Page>
    );
  }
  const document = query.data?.document;
  return (
    <Page
      title={printable(document?.title ?? "Document")}
      description={
        document && (
          <span className="wrap-anywhere">
            {document.path} · <Time at={document.updatedAt} />
          </span>
        )
      }
    >
      <Loaded query={query}>{(data) => <Text {...data} />}</Loaded>
    </Page>
  );
}
