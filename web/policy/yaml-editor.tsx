import type { ReactNode } from "react";

const MIN_ROWS = 12;

type Props = { text: string; problem: string | undefined; onChange: (text: string) => void };

/** As tall as its text and never wrapped, so that the numbers beside it stay in step. */
export function YamlEditor({ text, problem, onChange }: Props): ReactNode {
  const numbers = text.split("\n").map((_, index) => index + 1);
  const wrong = [...(problem ?? "").matchAll(/(?:^|; )line (\d+):/g)].map(([, line]) =>
    Number(line),
  );
  return (
    <div className="space-y-2">
      <div className="flex overflow-hidden rounded-xl border border-edge bg-card font-mono text-[13px]/5.5 outline-brand -outline-offset-1 focus-within:outline-2 max-sm:text-base/5.5">
        <div
          aria-hidden
          className="min-w-10 select-none border-r bg-well py-3 text-right text-muted"
        >
          {numbers.map((number) => (
            <div
              key={number}
              className={`px-2 ${wrong.includes(number) ? "bg-bad font-semibold text-canvas" : ""}`}
            >
              {number}
            </div>
          ))}
        </div>
        <textarea
          aria-label="Policy as YAML"
          aria-invalid={Boolean(problem)}
          wrap="off"
          spellCheck={false}
          autoCapitalize="off"
          rows={Math.max(MIN_ROWS, numbers.length + 1)}
          value={text}
          onChange={(event) => onChange(event.target.value)}
          className="min-w-0 flex-1 resize-none overflow-y-hidden p-3 outline-none"
        />
      </div>
      <p className="text-[13px] text-muted">
        Comments are kept for as long as the policy is edited as YAML, here or with{" "}
        <code>rove policy set</code>.
      </p>
    </div>
  );
}
