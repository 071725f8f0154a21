import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { type ReactNode, type SubmitEvent, useState } from "react";
import { type Found, labelOf, MAX_QUERY_LENGTH } from "../../core/knowledge.ts";
import { excerpt, printable } from "../../core/text.ts";
import { api } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { CONTROL } from "../ui/form.tsx";
import { None } from "../ui/none.tsx";
import { Notice } from "../ui/notice.tsx";
import { List, Section } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";

const EXCERPT_LENGTH = 300;

function Hits({ items, fellBack }: Found): ReactNode {
  return (
    <>
      {fellBack && (
        <Notice tone="warn">The embedding model did not answer, so only words were matched.</Notice>
      )}
      {items.length === 0 ? (
        <None>No passage matches.</None>
      ) : (
        <List>
          {items.map((hit) => (
            <li key={hit.documentId + hit.key} className="wrap-anywhere px-4 py-3">
              <Link
                to="/knowledge/$id"
                params={{ id: hit.documentId }}
                search={{ passage: hit.key }}
                className="link"
              >
                {printable(labelOf(hit))}
              </Link>
              <p className="text-[13px] text-muted">{hit.path}</p>
              <p className="mt-1">{printable(excerpt(hit.text, EXCERPT_LENGTH))}</p>
            </li>
          ))}
        </List>
      )}
    </>
  );
}

export function TrySearch(): ReactNode {
  const [q, setQ] = useState("");
  const query = useQuery({
    queryKey: ["knowledge", "search", q],
    queryFn: () => api.call("searchKnowledge", { query: { q, limit: 6 } }),
    enabled: q !== "",
  });

  function submit(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const typed = String(new FormData(event.currentTarget).get("q")).trim();
    if (typed && typed === q) void query.refetch();
    setQ(typed);
  }

  return (
    <Section title="Try a search" description="See the passages that the model would be given.">
      <form onSubmit={submit} className="flex gap-2">
        <input
          type="search"
          name="q"
          aria-label="A question or key words"
          placeholder="A question or key words"
          maxLength={MAX_QUERY_LENGTH}
          className={`${CONTROL} h-9`}
        />
        <Button type="submit">Search</Button>
      </form>
      {q && <Loaded query={query}>{(found) => <Hits {...found} />}</Loaded>}
    </Section>
  );
}
