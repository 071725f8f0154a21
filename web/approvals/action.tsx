import { SquareTerminal, Wrench } from "lucide-react";
import type { ReactNode, Ref } from "react";
import { showArguments } from "../../core/arguments.ts";
import type { JsonObject } from "../../core/json.ts";
import { excerpt, printable } from "../../core/text.ts";
import { isStatedReason } from "./edits.ts";

const BORDERS = {
  plain: "",
  accent: "border-brand/60 shadow-card ring-3 ring-brand/10",
  warn: "border-warn/70 shadow-card ring-3 ring-warn/10",
};

type CardProps = {
  label: string;
  tool: string;
  /** In place of the tool's name. */
  heading?: string | undefined;
  badge: ReactNode;
  border: keyof typeof BORDERS;
  ref?: Ref<HTMLElement>;
  children: ReactNode;
};

/** The frame of a call, with or without an approval. Markdown has no way to draw it. */
export function ActionCard({
  label,
  tool,
  heading,
  badge,
  border,
  ref,
  children,
}: CardProps): ReactNode {
  const isCommand = tool === "run_command";
  const Icon = isCommand ? SquareTerminal : Wrench;
  return (
    <article
      ref={ref}
      aria-label={label}
      tabIndex={-1}
      className={`scroll-mt-12 scroll-mb-16 space-y-3 overflow-hidden rounded-xl border bg-card p-3.5 text-sm sm:p-4 ${BORDERS[border]}`}
    >
      <div className="flex items-center gap-2">
        <Icon className="text-muted" />
        <span className="wrap-anywhere mr-auto font-semibold">
          {heading ?? (isCommand ? "Command" : printable(excerpt(tool, 200)))}
        </span>
        <span role="status" className="flex shrink-0">
          {badge}
        </span>
      </div>
      {children}
    </article>
  );
}

type ArgumentsProps = { tool: string; input: JsonObject; edited?: boolean };

/** Every argument in full. Nothing here scrolls, folds or is cut. */
export function Arguments({ tool, input, edited }: ArgumentsProps): ReactNode {
  const { command, fields: all } = showArguments(input);
  const fields = all.filter(([name]) => !isStatedReason(tool, name));
  const reason = all.find(([name]) => isStatedReason(tool, name))?.[1];
  return (
    <>
      {command !== undefined && (
        <pre className="overflow-hidden rounded-lg border bg-well px-3 py-2.5">
          <Literal text={command} />
        </pre>
      )}
      {fields.length > 0 && (
        <dl className="space-y-1">
          {fields.map(([name, value]) => (
            <div key={name} className="flex gap-3">
              <dt className="max-w-2/5 shrink-0 text-muted">
                <Literal text={name} />
              </dt>
              <dd className="min-w-0">
                <Literal text={value} />
              </dd>
            </div>
          ))}
        </dl>
      )}
      {reason && (
        <figure className="border-edge border-l-2 pl-3">
          <figcaption className="text-muted text-xs">
            {edited ? "The model or an editor says" : "The model says"}
          </figcaption>
          <blockquote className="wrap-anywhere overflow-hidden whitespace-pre-wrap">
            {reason}
          </blockquote>
        </figure>
      )}
    </>
  );
}

/**
 * Highlights `showInput`'s markers. The override draws characters in the order that the shell reads
 * them, since right-to-left letters would otherwise swap the words and operators between them.
 */
export function Literal({ text }: { text: string }): ReactNode {
  return (
    <code
      dir="ltr"
      className="wrap-anywhere block whitespace-break-spaces text-[13px]/5 [unicode-bidi:bidi-override]"
    >
      {[...text.matchAll(/(⟨[^⟩]*⟩)|[^⟨]+/g)].map(({ 0: part, 1: marker, index }) =>
        marker ? (
          <mark key={index} className="rounded-sm bg-warn-soft font-semibold text-warn">
            {marker}
          </mark>
        ) : (
          part
        ),
      )}
    </code>
  );
}
