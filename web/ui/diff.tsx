import { type ReactNode, useState } from "react";
import { plural, revealed } from "../../core/text.ts";
import { Button } from "./button.tsx";

const LINES_AT_FIRST = 400;

const COLOURS: Record<string, string> = {
  "+": "bg-good-soft text-good",
  "-": "bg-bad-soft text-bad",
  "@": "text-muted",
  "\\": "text-muted",
};

/** A unified diff without file headers, as plain text with its invisible characters spelled out. */
export function Diff({ label, diff }: { label: string; diff: string }): ReactNode {
  const [isWhole, setWhole] = useState(false);
  const lines = diff.split(/\r?\n/);
  const shown = isWhole ? lines : lines.slice(0, LINES_AT_FIRST);
  return (
    <figure aria-label={label} className="overflow-hidden rounded-lg border bg-well">
      <pre className="wrap-anywhere whitespace-pre-wrap py-1.5 text-[12.5px]/5">
        {shown.map((line, index) => (
          <span
            // biome-ignore lint/suspicious/noArrayIndexKey: lines repeat, and never move
            key={index}
            className={`block pr-3 pl-[calc(0.75rem+1ch)] -indent-[1ch] ${COLOURS[line.charAt(0)] ?? ""}`}
          >
            {revealed(line)}
          </span>
        ))}
      </pre>
      {shown.length < lines.length && (
        <div className="border-t p-2 text-center">
          <Button size="small" onClick={() => setWhole(true)}>
            Show {plural(lines.length - shown.length, "more line")}
          </Button>
        </div>
      )}
    </figure>
  );
}
