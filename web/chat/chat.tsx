import { useQuery } from "@tanstack/react-query";
import { useParams } from "@tanstack/react-router";
import { ArrowDown } from "lucide-react";
import { type ReactNode, Suspense } from "react";
import { type Conversation, titleOf } from "../../core/conversations.ts";
import { api, isRefusal } from "../app/api.ts";
import { NotFound } from "../app/dead-ends.tsx";
import { lazy } from "../app/lazy.ts";
import { Button } from "../ui/button.tsx";
import { Badge } from "../ui/notice.tsx";
import { useTitle } from "../ui/page.tsx";
import { Loaded, Loading } from "../ui/states.tsx";
import { Composer } from "./composer.tsx";
import { ConversationMenu } from "./conversation-menu.tsx";
import { ErasedNotice, Expiry } from "./expiry.tsx";
import { findRunning, type TurnPage } from "./transcript.ts";
import { useFollowEnd } from "./use-follow-end.ts";
import { readTurns, useTranscript } from "./use-transcript.ts";

/** With its cards it is much of the chat's code, and an empty conversation needs none of it. */
const TurnList = lazy(() => import("./turns.tsx"), "TurnList");

/** A tab that is left open must not go on showing what has been erased. */
const RECHECK_MS = 5 * 60_000;

export function Chat(): ReactNode {
  const { id } = useParams({ from: "/signed-in/shell/c/$id" });
  const conversation = useQuery({
    queryKey: ["conversations", id],
    queryFn: () => api.call("getConversation", { params: { id } }),
    refetchInterval: RECHECK_MS,
  });
  // Read once for each visit: the stream carries on from it.
  const newest = useQuery({
    queryKey: ["turns", id],
    async queryFn() {
      const page = await readTurns(id);
      if (page.items.length > 0) await TurnList.preload?.();
      return page;
    },
    staleTime: "static",
    gcTime: 0,
  });
  if ([400, 404].some((status) => isRefusal(conversation.error, status))) return <NotFound />;
  if (conversation.data && newest.data)
    return <Thread conversation={conversation.data} newest={newest.data} />;
  const error = conversation.error ?? newest.error;
  const refetch = (): unknown => Promise.all([conversation.refetch(), newest.refetch()]);
  return (
    <div className="column my-auto">
      <Loaded query={{ data: undefined, error, refetch }}>{() => null}</Loaded>
    </div>
  );
}

type ThreadProps = { conversation: Conversation; newest: TurnPage };

function Thread({ conversation, newest }: ThreadProps): ReactNode {
  const scroll = useFollowEnd<HTMLDivElement>();
  const { transcript, earlier } = useTranscript(conversation.id, newest, scroll.keepPlace);
  const told = transcript.context;
  const { erasedAt, erasedSeq } = conversation;
  // The page may have read these before they were erased.
  const turns = [...transcript.turns.values()].filter(({ seq }) => seq > erasedSeq);
  const hasEarlier = transcript.cursor && turns.length === transcript.turns.size;
  return (
    <>
      <Header conversation={conversation} />
      <div
        ref={scroll.ref}
        className="relative flex-1 overflow-y-auto mask-b-from-[calc(100%-1.25rem)] xl:[scrollbar-gutter:stable_both-edges]"
      >
        <div className="column py-6">
          {erasedAt && !hasEarlier && <ErasedNotice at={erasedAt} isEmpty={turns.length === 0} />}
          {!erasedAt && turns.length === 0 && (
            <p className="py-16 text-center text-muted">No messages yet. Write the first below.</p>
          )}
          {turns.length > 0 && (
            <Suspense fallback={<Loading />}>
              <TurnList
                conversationId={conversation.id}
                model={conversation.model}
                turns={turns}
                earlier={earlier}
                hasEarlier={Boolean(hasEarlier)}
                show={scroll.show}
              />
            </Suspense>
          )}
        </div>
      </div>
      <div className="column relative pb-3 sm:pb-5">
        {scroll.away && (
          <Button
            size="small"
            className="absolute -top-11 left-1/2 -translate-x-1/2 shadow-card"
            onClick={scroll.goToEnd}
          >
            <ArrowDown />
            Jump to latest
          </Button>
        )}
        <Composer
          conversation={conversation}
          context={told && told.seq > conversation.lastSeq ? told.use : conversation.context}
          running={findRunning(turns)?.id}
          onSent={scroll.goToEnd}
        />
      </div>
    </>
  );
}

function Header({ conversation }: { conversation: Conversation }): ReactNode {
  useTitle(titleOf(conversation));
  return (
    <div className="flex h-12 shrink-0 items-center gap-2 border-b pr-2 pl-4 md:h-14 md:pr-4 md:pl-6">
      <div className="min-w-0">
        <h1 className="truncate font-medium">{titleOf(conversation)}</h1>
        <p className="truncate text-muted text-xs">
          <Expiry conversation={conversation} />
        </p>
      </div>
      {conversation.archived && <Badge tone="neutral">Archived</Badge>}
      <ConversationMenu
        conversation={conversation}
        label="Conversation actions"
        className="ml-auto"
      />
    </div>
  );
}
