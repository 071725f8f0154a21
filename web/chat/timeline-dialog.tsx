import { useQuery } from "@tanstack/react-query";
import { ArrowUpRight } from "lucide-react";
import type { ReactNode } from "react";
import { excerpt, printable } from "../../core/text.ts";
import type { Span, TurnTimeline } from "../../core/timeline.ts";
import { api } from "../app/api.ts";
import { Modal } from "../ui/dialog.tsx";
import { duration } from "../ui/duration.ts";
import { Loaded } from "../ui/states.tsx";
import type { Turn } from "./transcript.ts";

const COLOURS = { Model: "bg-brand", Waiting: "bg-waiting", Tools: "bg-keyword" };

const KINDS: Record<Span["kind"], { label: string; group: keyof typeof COLOURS }> = {
  queued: { label: "Waiting for the turn before", group: "Waiting" },
  model: { label: "Model", group: "Model" },
  approval: { label: "Waiting for approval", group: "Waiting" },
  held: { label: "Waiting to run", group: "Waiting" },
  tool: { label: "Tool", group: "Tools" },
};

const REFRESH_MS = 2000;

type Props = { conversationId: string; turn: Turn; onClose: () => void };

export function TimelineDialog({ conversationId, turn, onClose }: Props): ReactNode {
  const timeline = useQuery({
    queryKey: ["timeline", turn.id],
    queryFn: () => api.call("getTimeline", { params: { id: conversationId, turnId: turn.id } }),
    refetchInterval: ({ state }) => !state.data?.finished && REFRESH_MS,
  });
  return (
    <Modal title="Timeline" onClose={onClose}>
      <Loaded query={timeline}>{(found) => <Chart timeline={found} turn={turn} />}</Loaded>
    </Modal>
  );
}

function Chart({ timeline, turn }: { timeline: TurnTimeline; turn: Turn }): ReactNode {
  const { totalMs, finished, spans, workflowPath } = timeline;
  const share = (ms: number): string => `${(100 * ms) / Math.max(1, totalMs)}%`;
  const spent = (group: string): number =>
    spans
      .filter(({ kind }) => KINDS[kind].group === group)
      .reduce((sum, { startMs, endMs }) => sum + endMs - startMs, 0);
  return (
    <div className="space-y-5">
      <dl className="grid grid-cols-2 gap-3 rounded-xl bg-well px-4 py-3 sm:grid-cols-4">
        <Figure label={finished ? "In all" : "So far"} ms={totalMs} />
        {Object.entries(COLOURS).map(([group, colour]) => (
          <Figure key={group} label={group} ms={spent(group)} colour={colour} />
        ))}
      </dl>
      <ol className="space-y-2.5 text-[13px]">
        {spans.map((span) => (
          <li key={`${span.kind} ${span.callId ?? span.startMs}`}>
            <div className="flex justify-between gap-4">
              <span className="truncate">
                <Subject span={span} turn={turn} />
              </span>
              <span className="shrink-0 text-muted tabular-nums">
                {duration(span.endMs - span.startMs)}
              </span>
            </div>
            <div className="mt-1 flex h-1.5 rounded-full bg-hover">
              <div style={{ width: share(span.startMs) }} />
              <div
                className={`min-w-1.5 shrink-0 rounded-full ${COLOURS[KINDS[span.kind].group]}`}
                style={{ width: share(span.endMs - span.startMs) }}
              />
            </div>
          </li>
        ))}
      </ol>
      {workflowPath && (
        <a
          href={workflowPath}
          target="_blank"
          rel="noreferrer"
          className="link inline-flex items-center gap-1"
        >
          Open the workflow in Temporal
          <ArrowUpRight className="size-3.5" />
        </a>
      )}
    </div>
  );
}

function Figure({ label, ms, colour }: { label: string; ms: number; colour?: string }): ReactNode {
  return (
    <div>
      <dt className="flex items-center gap-1.5 text-muted text-xs">
        {colour && <span className={`size-2 rounded-full ${colour}`} />}
        {label}
      </dt>
      <dd className="mt-0.5 font-semibold tabular-nums">{ms > 0 ? duration(ms) : "None"}</dd>
    </div>
  );
}

function Subject({ span, turn }: { span: Span; turn: Turn }): ReactNode {
  const call = turn.parts.find((part) => part.kind === "call" && part.id === span.callId);
  if (span.kind !== "tool" || call?.kind !== "call") return KINDS[span.kind].label;
  const { command } = call.input;
  const isCommand = call.tool === "run_command" && typeof command === "string";
  return <code>{printable(excerpt(isCommand ? command : call.tool, 200))}</code>;
}
