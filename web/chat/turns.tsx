import { useMutation } from "@tanstack/react-query";
import { Clock, Play, RotateCw } from "lucide-react";
import { memo, type ReactNode, useEffect } from "react";
import { printable } from "../../core/text.ts";
import { api } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { Fold } from "../ui/fold.tsx";
import { Failure } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { CallCard } from "./call-card.tsx";
import { SentFiles } from "./files.tsx";
import { moodOf } from "./mood.ts";
import { NoticeLine } from "./notice-line.tsx";
import { preloadMarkdown, ReplyView } from "./reply.tsx";
import { Sources } from "./sources.tsx";
import { findRunning, isOpen, type Turn } from "./transcript.ts";
import { TurnFooter } from "./turn-footer.tsx";
import { useSoughtTurn } from "./use-sought-turn.ts";
import type { Earlier } from "./use-transcript.ts";

type ListProps = {
  conversationId: string;
  /** The conversation's profile. */
  model: string | null;
  turns: Turn[];
  earlier: Earlier;
  hasEarlier: boolean;
  /** Scrolls to an element. */
  show: (element: Element) => void;
};

export function TurnList(props: ListProps): ReactNode {
  const { conversationId, model, turns, earlier, hasEarlier, show } = props;
  useEffect(preloadMarkdown, []);
  useSoughtTurn(turns, earlier, hasEarlier, show);
  const running = findRunning(turns);
  const last = turns.findLast((turn) => !turn.notice);
  // A model is named where it changes, and at the top unless the picker says the same.
  const changes = new Set(
    turns
      .filter((turn) => turn.model)
      .filter((turn, index, written) => turn.model !== (written[index - 1]?.model ?? model)),
  );
  return (
    <div className="flex flex-col gap-6">
      {hasEarlier && (
        <div className="space-y-3 text-center">
          <Failure error={earlier.error} />
          <Button size="small" busy={earlier.isPending} onClick={() => earlier.mutate()}>
            Show earlier messages
          </Button>
        </div>
      )}
      {turns.map((turn) => (
        <TurnView
          key={turn.id}
          conversationId={conversationId}
          turn={turn}
          running={turn === running}
          author={changes.has(turn) ? `Written by ${turn.model}` : undefined}
          last={turn === last}
          current={turn === (running ?? last)}
        />
      ))}
      <p role="status" className="sr-only">
        {!running
          ? "Rove has finished."
          : moodOf(running).expression === "unsure"
            ? "Rove is waiting for a decision."
            : "Rove is working."}
      </p>
    </div>
  );
}

type TurnProps = {
  conversationId: string;
  turn: Turn;
  running: boolean;
  last: boolean;
  current: boolean;
  author: string | undefined;
};

const TurnView = memo(function TurnView(props: TurnProps): ReactNode {
  const { conversationId, turn, running } = props;
  const waiting = !running && !turn.finish;
  const firstOpen = turn.parts.find(isOpen);
  return (
    <div id={turn.id} className="flex scroll-mt-6 flex-col gap-4">
      {turn.notice && <NoticeLine {...turn.notice} />}
      {turn.message !== undefined && (
        <Message text={turn.message} waiting={waiting}>
          {turn.attachments && (
            <SentFiles conversationId={conversationId} files={turn.attachments} />
          )}
        </Message>
      )}
      {[...turn.parts, turn.partial].map((part, position) =>
        part.kind === "call" ? (
          <CallCard key={part.id} call={part} behind={isOpen(part) && part !== firstOpen} />
        ) : part.kind === "summary" ? (
          // biome-ignore lint/suspicious/noArrayIndexKey: parts keep their positions
          <Fold key={position} divider label="Earlier messages were summarised">
            <p className="font-medium">
              From here on, the model is given this in place of the older messages.
            </p>
            <p>{printable(part.text)}</p>
          </Fold>
        ) : (
          // biome-ignore lint/suspicious/noArrayIndexKey: a finished reply takes its partial's place
          <ReplyView key={position} reply={part} arriving={part === turn.partial} />
        ),
      )}
      <Sources turn={turn} />
      {!turn.notice && <Ending {...props} />}
      {!turn.notice && !waiting && <TurnFooter {...props} />}
    </div>
  );
});

type MessageProps = { text: string; waiting: boolean; children: ReactNode };

function Message({ text, waiting, children }: MessageProps): ReactNode {
  return (
    <div className="flex max-w-[85%] flex-col items-end gap-1.5 self-end">
      {children}
      {text.trim() && (
        <p
          dir="auto"
          className={`wrap-anywhere overflow-hidden whitespace-pre-wrap rounded-2xl rounded-br-md px-4 py-2.5 text-[15px]/6 ${waiting ? "border border-edge border-dashed text-muted" : "bg-hover"}`}
        >
          <span className="sr-only select-none">You: </span>
          {printable(text)}
        </p>
      )}
      {waiting && (
        <p className="flex items-center gap-1.5 text-muted text-xs">
          <Clock className="size-3" />
          Waiting for the current turn
        </p>
      )}
    </div>
  );
}

function Ending({ conversationId, turn: { finish }, last }: TurnProps): ReactNode {
  const resume = useMutation({
    mutationFn: () => api.call("resumeTurn", { params: { id: conversationId } }),
  });
  if (!finish || finish.reason === "answered") return null;
  if (finish.reason === "cancelled") return <p className="text-[13px] text-muted">Stopped.</p>;

  const failed = finish.reason === "failed";
  const action = last && (
    <Button
      size="small"
      busy={resume.isPending || resume.isSuccess}
      onClick={() => resume.mutate()}
    >
      {failed ? <RotateCw className="size-3.5" /> : <Play className="size-3.5" />}
      {failed ? "Retry" : "Continue"}
    </Button>
  );
  return (
    <>
      <Notice tone={failed ? "bad" : "accent"} action={action}>
        {failed
          ? printable(finish.error ?? "This turn failed.")
          : "Rove paused, because this turn used all of its steps."}
      </Notice>
      {last && <Failure error={resume.error} />}
    </>
  );
}
