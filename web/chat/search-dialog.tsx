import { Dialog } from "@base-ui/react/dialog";
import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { Search, X } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useId, useState } from "react";
import { MAX_SEARCH_LENGTH, type SearchHit, searchTerms } from "../../core/conversations.ts";
import { escapeRegExp, plural, printable } from "../../core/text.ts";
import { api } from "../app/api.ts";
import { buttonStyle, Spinner } from "../ui/button.tsx";
import { More } from "../ui/more.tsx";
import { Loaded } from "../ui/states.tsx";

const PAGE_SIZE = 20;
const TYPING_PAUSE_MS = 150;
const STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 };
const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

/** With nothing typed it lists the latest conversations, so it is also a way to switch. */
export function SearchDialog({ onClose }: { onClose: () => void }): ReactNode {
  const navigate = useNavigate();
  const listId = useId();
  const [typed, setTyped] = useState("");
  const [text, setText] = useState("");
  const [active, setActive] = useState(0);
  useEffect(() => {
    const timer = setTimeout(() => setText(typed.trim()), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);

  const search = useInfiniteQuery({
    queryKey: ["conversations", { search: text }],
    queryFn: ({
      pageParam: cursor,
      signal,
    }): Promise<{ items: SearchHit[]; nextCursor?: string }> =>
      text
        ? api.call("searchConversations", { query: { text, limit: PAGE_SIZE, cursor }, signal })
        : api.call("listConversations", { query: { limit: PAGE_SIZE, cursor }, signal }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.nextCursor,
    select: ({ pages }) => pages.flatMap((page) => page.items).filter(({ title }) => text || title),
    placeholderData: keepPreviousData,
    // What is erased meanwhile must not come back from a cache.
    gcTime: 0,
  });
  const hits = search.data ?? [];
  const outdated = search.isPlaceholderData || text !== typed.trim();
  const activeId = hits[active] && `${listId}-${active}`;
  useEffect(() => {
    if (activeId) document.getElementById(activeId)?.scrollIntoView({ block: "nearest" });
  }, [activeId]);

  function open({ id, match }: SearchHit): void {
    onClose();
    void navigate({ to: "/c/$id", params: { id }, hash: match?.turnId, hashScrollIntoView: false });
  }

  function onKeyDown(event: KeyboardEvent): void {
    const step = STEPS[event.key];
    if (event.nativeEvent.isComposing || (!step && event.key !== "Enter")) return;
    event.preventDefault();
    if (step) setActive(Math.max(0, Math.min(hits.length - 1, active + step)));
    else if (hits[active] && !outdated) open(hits[active]);
  }

  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Portal>
        <Dialog.Backdrop className="fixed inset-0 bg-scrim" />
        <Dialog.Popup
          aria-label="Search conversations"
          className="fixed top-3 left-1/2 flex max-h-[min(36rem,calc(100dvh-1.5rem))] w-[calc(100vw-1.5rem)] max-w-2xl -translate-x-1/2 flex-col rounded-2xl border bg-card shadow-float outline-none sm:top-[12dvh] sm:max-h-[76dvh]"
        >
          <div className="flex items-center gap-3 border-b py-2 pr-2 pl-4.5 text-muted">
            {outdated ? <Spinner /> : <Search />}
            <input
              // biome-ignore lint/a11y/noAutofocus: on a touch screen the dialog would take the focus itself
              autoFocus
              role="combobox"
              aria-label="Search"
              aria-expanded={hits.length > 0}
              aria-controls={listId}
              aria-activedescendant={activeId}
              placeholder="Search your conversations"
              autoComplete="off"
              spellCheck={false}
              maxLength={MAX_SEARCH_LENGTH}
              value={typed}
              onChange={({ target }) => {
                setTyped(target.value);
                setActive(0);
              }}
              onKeyDown={onKeyDown}
              className="h-10 min-w-0 flex-1 text-base text-ink outline-none"
            />
            <Dialog.Close aria-label="Close" className={buttonStyle("quiet", "icon")}>
              <X />
            </Dialog.Close>
          </div>
          <div className="flex min-h-24 flex-col p-2">
            <Loaded query={search}>
              {() => (
                <p
                  role="status"
                  className={
                    hits.length > 0 ? "sr-only" : "wrap-anywhere m-auto p-4 text-center text-muted"
                  }
                >
                  {hits.length > 0
                    ? plural(hits.length, "conversation")
                    : text
                      ? `No title or message of yours has “${printable(text)}”.`
                      : "No conversations yet."}
                </p>
              )}
            </Loaded>
            <div
              id={listId}
              role="listbox"
              aria-label="Conversations"
              aria-busy={outdated}
              hidden={hits.length === 0}
              className="overflow-y-auto"
            >
              {hits.map((hit, index) => (
                // biome-ignore lint/a11y/useKeyWithClickEvents: the field above has the keys
                <div
                  key={hit.id}
                  id={`${listId}-${index}`}
                  role="option"
                  tabIndex={-1}
                  aria-selected={index === active}
                  onPointerMove={() => setActive(index)}
                  onClick={() => open(hit)}
                  className="cursor-pointer rounded-lg px-2.5 py-2 aria-selected:bg-hover"
                >
                  <Hit hit={hit} terms={searchTerms(text)} />
                </div>
              ))}
            </div>
            <div className="mt-2 empty:hidden">
              <More query={search}>Show more</More>
            </div>
          </div>
        </Dialog.Popup>
      </Dialog.Portal>
    </Dialog.Root>
  );
}

function Hit({ hit, terms }: { hit: SearchHit; terms: string[] }): ReactNode {
  const { title, archived, updatedAt, match } = hit;
  return (
    <>
      <div className="flex items-baseline gap-3">
        <span className="mr-auto truncate font-medium">
          <Marked text={title} terms={terms} />
        </span>
        <span className="shrink-0 text-muted text-xs">
          {archived && "Archived · "}
          {DAY.format(new Date(updatedAt))}
        </span>
      </div>
      {match && (
        <p className="wrap-anywhere mt-0.5 line-clamp-2 text-[13px] text-muted">
          {match.role === "user" ? "You: " : "Rove: "}
          <Marked text={tidied(match.snippet)} terms={terms} />
        </p>
      )}
    </>
  );
}

/** Without the half word at its start, or the marks of bold and code. */
function tidied(snippet: string): string {
  return snippet.replace(/^…\S{1,20}\s/, "…").replace(/\*\*|`/g, "");
}

function Marked({ text, terms }: { text: string; terms: string[] }): ReactNode {
  if (terms.length === 0) return printable(text);
  const longestFirst = terms.toSorted((a, b) => b.length - a.length).map(escapeRegExp);
  return printable(text)
    .split(new RegExp(`(${longestFirst.join("|")})`, "i"))
    .map((piece, index) =>
      index % 2 === 0 ? (
        piece
      ) : (
        // biome-ignore lint/suspicious/noArrayIndexKey: pieces of one text have no other identity
        <mark key={index} className="rounded-xs bg-brand/20 font-medium text-ink">
          {piece}
        </mark>
      ),
    );
}
