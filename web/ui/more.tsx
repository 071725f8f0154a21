import type { UseInfiniteQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Button } from "./button.tsx";
import { Failure } from "./form.tsx";

type Props = { query: UseInfiniteQueryResult; children: string };

/** Reads a list's next page, while it has one. */
export function More({ query, children }: Props): ReactNode {
  if (!query.hasNextPage) return null;
  return (
    <div className="space-y-3 text-center">
      {query.isFetchNextPageError && <Failure error={query.error} />}
      <Button busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
        {children}
      </Button>
    </div>
  );
}
