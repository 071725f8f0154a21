import type { ReactNode } from "react";

type Props = {
  text: string;
  wrongLine: number | undefined;
  readOnly: boolean;
  onChange: (text: string) => void;
};

/** Prose wraps, so an unseen copy of the text lies beneath it and gives each line's number its place. */
export function MarkdownField({ text, wrongLine, readOnly, onChange }: Props): ReactNode {
  const lines = text.split("\n").map((line, index) => ({ line, number: index + 1 }));
  return (
    <div className="relative overflow-hidden rounded-xl border border-edge bg-card font-mono text-[13px]/5.5 outline-brand -outline-offset-1 [font-variant-ligatures:none] focus-within:outline-2 max-sm:text-base/5.5">
      <div aria-hidden className="absolute inset-y-0 w-12 border-r bg-well" />
      <div aria-hidden className="relative min-h-80 select-none py-3">
        {lines.map(({ line, number }) => (
          <div key={number} className="flex">
            <span
              className={`w-12 shrink-0 pr-2 text-right ${number === wrongLine ? "bg-bad font-semibold text-canvas" : "text-muted"}`}
            >
              {number}
            </span>
            <span className="wrap-break-word invisible min-w-0 flex-1 whitespace-pre-wrap px-3">
              {line}
            </span>
          </div>
        ))}
      </div>
      <textarea
        aria-label="The skill's Markdown"
        aria-invalid={wrongLine !== undefined}
        spellCheck={false}
        autoCapitalize="off"
        readOnly={readOnly}
        value={text}
        onChange={({ target }) => onChange(target.value)}
        className="absolute inset-0 size-full resize-none overflow-hidden p-3 pl-15 outline-none"
      />
    </div>
  );
}
