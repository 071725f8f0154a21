import { CatchBoundary } from "@tanstack/react-router";
import { ChevronRight } from "lucide-react";
import { lazy, memo, type ReactNode, Suspense } from "react";
import { printable } from "../../core/text.ts";
import type { Reply } from "./transcript.ts";

const Markdown = lazy(async () => ({ default: (await import("./markdown.tsx")).Markdown }));

export function preloadMarkdown(): void {
  // A failure shows again when a reply is drawn, and is dealt with there.
  import("./markdown.tsx").catch(() => {});
}

type Props = { reply: Reply; arriving: boolean };

export const ReplyView = memo(function ReplyView({ reply, arriving }: Props): ReactNode {
  if (!reply.text && !reply.reasoning) return null;
  const text = printable(reply.text);
  // Shown while the renderer loads, and for good if it cannot load or chokes on this text.
  const plain = <p className="whitespace-pre-wrap">{text}</p>;
  return (
    <div className="wrap-anywhere space-y-3">
      {reply.reasoning && (
        <details className="group text-muted">
          <summary className="flex w-fit list-none items-center gap-1 rounded-sm hover:text-ink">
            <ChevronRight className="size-3.5 group-open:rotate-90" />
            {arriving && !text ? "Reasoning…" : "Reasoning"}
          </summary>
          <p className="mt-2 ml-1.5 overflow-hidden whitespace-pre-wrap border-l pl-4 text-[13px]/5.5">
            {printable(reply.reasoning)}
          </p>
        </details>
      )}
      {text && (
        <article aria-label="Reply" aria-busy={arriving} className="markdown">
          <CatchBoundary getResetKey={() => String(arriving)} errorComponent={() => plain}>
            <Suspense fallback={plain}>
              <Markdown text={text} arriving={arriving} />
            </Suspense>
          </CatchBoundary>
        </article>
      )}
    </div>
  );
});
