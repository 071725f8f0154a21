import { useInfiniteQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { type ReactNode, useState } from "react";
import { type Conversation, titleOf } from "../../core/conversations.ts";
import { api } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { Loaded } from "../ui/states.tsx";
import { ConversationMenu } from "./conversation-menu.tsx";

const PAGE_SIZE = 30;

export function ConversationList(): ReactNode {
  const [archived, setArchived] = useState(false);
  const list = useInfiniteQuery({
    queryKey: ["conversations", { archived }],
    queryFn: ({ pageParam: cursor }) =>
      api.call("listConversations", {
        query: { archived: `${archived}`, limit: PAGE_SIZE, cursor },
      }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.nextCursor,
    select: ({ pages }) => pages.flatMap((page) => page.items),
  });
  const title = archived ? "Archived" : "Conversations";
  return (
    <section aria-label={title} className="mt-4 flex min-h-40 flex-1 flex-col">
      <div className="flex items-center justify-between pr-2.5 pl-5 text-muted text-xs">
        <h2 className="font-semibold">{title}</h2>
        <button
          type="button"
          className="rounded-md px-2.5 py-1.5 hover:bg-hover hover:text-ink"
          onClick={() => setArchived(!archived)}
        >
          {archived ? "Show current" : "Show archived"}
        </button>
      </div>
      <div className="flex-1 overflow-y-auto px-2.5 pt-0.5 pb-2">
        <Loaded query={list}>
          {(conversations) =>
            conversations.length === 0 ? (
              <p className="px-2.5 py-2 text-[13px] text-muted">
                {archived ? "Nothing is archived." : "No conversations yet."}
              </p>
            ) : (
              <ul data-conversations className="space-y-px">
                {conversations.map((conversation) => (
                  <Row key={conversation.id} conversation={conversation} />
                ))}
              </ul>
            )
          }
        </Loaded>
        {list.hasNextPage && (
          <Button
            look="quiet"
            size="small"
            className="mt-1 w-full"
            busy={list.isFetchingNextPage}
            onClick={() => list.fetchNextPage()}
          >
            Show more
          </Button>
        )}
      </div>
    </section>
  );
}

function Row({ conversation }: { conversation: Conversation }): ReactNode {
  const title = titleOf(conversation);
  return (
    <li className="group relative">
      <Link
        to="/c/$id"
        params={{ id: conversation.id }}
        title={title}
        className="row pointer-coarse:pr-9 group-hover:pr-9 group-has-focus-visible:pr-9 group-has-data-popup-open:pr-9"
      >
        <span className="truncate">{title}</span>
      </Link>
      <ConversationMenu
        conversation={conversation}
        label={`Actions for ${title}`}
        className="absolute top-0 right-0 opacity-0 pointer-coarse:opacity-100 -outline-offset-2 group-hover:opacity-100 group-has-focus-visible:opacity-100 data-popup-open:opacity-100"
      />
    </li>
  );
}
