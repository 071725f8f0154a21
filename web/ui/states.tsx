import type { UseQueryResult } from "@tanstack/react-query";
import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { explain } from "../app/api.ts";
import { Button, Spinner } from "./button.tsx";
import { Notice } from "./notice.tsx";

/** Fades in late, so that a quick answer shows no spinner at all. */
export function Loading(): ReactNode {
  return (
    <div
      role="status"
      aria-label="Loading"
      className="grid flex-1 place-items-center p-10 text-muted starting:opacity-0 transition-opacity delay-300"
    >
      <Spinner className="size-5" />
    </div>
  );
}

type EmptyProps = { icon: LucideIcon; title: string; children: ReactNode };

export function Empty({ icon: Icon, title, children }: EmptyProps): ReactNode {
  return (
    <div className="m-auto flex max-w-sm flex-col items-center px-4 py-14 text-center">
      <span className="grid size-12 place-items-center rounded-2xl bg-accent-soft text-accent">
        <Icon className="size-5.5" />
      </span>
      <h2 className="mt-4 font-semibold text-base">{title}</h2>
      <div className="mt-1 space-y-5 text-balance text-muted">{children}</div>
    </div>
  );
}

type LoadedProps<T> = {
  query: Pick<UseQueryResult<T>, "data" | "error"> & { refetch: () => unknown };
  children: (data: T) => ReactNode;
};

/** Shows a query's data, or else why there is none. */
export function Loaded<T>({ query, children }: LoadedProps<T>): ReactNode {
  if (query.data !== undefined) return children(query.data);
  if (!query.error) return <Loading />;
  const retry = (
    <Button size="small" onClick={() => query.refetch()}>
      Try again
    </Button>
  );
  return (
    <Notice tone="bad" action={retry}>
      {explain(query.error)}
    </Notice>
  );
}
