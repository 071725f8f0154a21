import { ChartNoAxesGantt } from "lucide-react";
import { type ReactNode, useState } from "react";
import { plural, printable } from "../../core/text.ts";
import { Avatar } from "../ui/avatar.tsx";
import { Button, CopyButton } from "../ui/button.tsx";
import { onDemand } from "../ui/on-demand.tsx";
import { moodOf } from "./mood.ts";
import type { Turn } from "./transcript.ts";

const TimelineDialog = onDemand(async () => (await import("./timeline-dialog.tsx")).TimelineDialog);

type Props = {
  conversationId: string;
  turn: Turn;
  /** The avatar stands under one turn: the running one, or else the last. */
  current: boolean;
  author: string | undefined;
};

export function TurnFooter({ conversationId, turn, current, author }: Props): ReactNode {
  const [timing, setTiming] = useState(false);
  const { finish, parts } = turn;
  const { expression, words } = moodOf(turn);
  const answer = finish && parts.findLast((part) => part.kind === "reply")?.text;
  const tokens = finish ? finish.usage.inputTokens + finish.usage.outputTokens : 0;
  return (
    <div className={`flex min-h-8 flex-wrap items-center text-muted ${current ? "" : "-mt-2"}`}>
      {current && <Avatar expression={expression} className="mr-2 size-7 -translate-y-0.5" />}
      {words && <span className="mr-2 ml-1">{words}</span>}
      <div className="flex first:-ml-2.5">
        {answer && <CopyButton text={printable(answer)} />}
        <Button look="quiet" size="small" onClick={() => setTiming(true)}>
          <ChartNoAxesGantt className="size-3.5" />
          Timeline
        </Button>
      </div>
      <span className="wrap-anywhere ml-2 text-xs">
        {[tokens > 0 && plural(tokens, "token"), author].filter(Boolean).join(" · ")}
      </span>
      {timing && (
        <TimelineDialog
          conversationId={conversationId}
          turn={turn}
          onClose={() => setTiming(false)}
        />
      )}
    </div>
  );
}
