import { CatchBoundary } from "@tanstack/react-router";
import { lazy, memo, type ReactNode, Suspense } from "react";
import { printable } from "../../core/text.ts";
import { Fold } from "../ui/fold.tsx";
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
        <Fold label={arriving && !text ? "Reasoning…" : "Reasoning"}>
          {printable(reply.reasoning)}
        </Fold>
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
