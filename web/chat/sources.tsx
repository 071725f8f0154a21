import { FileText, Unplug } from "lucide-react";
import type { ReactNode } from "react";
import { chooseSources, describeUnavailable, knowledgeUrl } from "../../core/sources.ts";
import { printable } from "../../core/text.ts";
import type { Turn } from "./transcript.ts";

/** What an answer drew on, and what it had to do without. */
export function Sources({ turn: { parts, finish } }: { turn: Turn }): ReactNode {
  if (finish?.reason !== "answered") return null;
  const { unavailable = [] } = finish;
  const sources = chooseSources(
    parts.flatMap((part) => (part.kind === "call" && part.citations) || []),
    parts.findLast((part) => part.kind === "reply")?.text ?? "",
  );
  return (
    <>
      {sources.length > 0 && (
        <ul aria-label="Sources" className="flex flex-wrap items-center gap-1.5 text-[13px]">
          <li aria-hidden className="mr-1 text-muted">
            Sources
          </li>
          {sources.map(({ title, path }) => (
            <li key={path} className="max-w-full">
              <a
                href={knowledgeUrl(path, location.origin)?.href}
                target="_blank"
                rel="noreferrer"
                className="flex items-center gap-1.5 rounded-lg border bg-card px-2 py-1 hover:bg-hover"
              >
                <FileText className="size-3.5 text-muted" />
                <span className="truncate">{printable(title)}</span>
              </a>
            </li>
          ))}
        </ul>
      )}
      {unavailable.length > 0 && (
        <p className="wrap-anywhere flex gap-1.5 text-[13px] text-muted">
          <Unplug className="mt-0.5 size-3.5" />
          {printable(describeUnavailable(unavailable))}
        </p>
      )}
    </>
  );
}
