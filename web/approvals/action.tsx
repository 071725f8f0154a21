import { type LucideIcon, SquareTerminal, Undo2, Wrench } from "lucide-react";
import type { ReactNode, Ref } from "react";
import { type Section, sectionsOf, showArguments } from "../../core/arguments.ts";
import { GUARD_TOOL } from "../../core/guards.ts";
import type { JsonObject } from "../../core/json.ts";
import { excerpt, printable } from "../../core/text.ts";
import { isStatedReason } from "./edits.ts";

const BORDERS = {
  plain: "",
  accent: "border-brand/60 shadow-card ring-3 ring-brand/10",
  warn: "border-warn/70 shadow-card ring-3 ring-warn/10",
};

function lookOf(tool: string): { Icon: LucideIcon; name: string } {
  if (tool === "run_command") return { Icon: SquareTerminal, name: "Command" };
  if (tool === GUARD_TOOL) return { Icon: Undo2, name: "Guarded change" };
  return { Icon: Wrench, name: printable(excerpt(tool, 200)) };
}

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
  const { Icon, name } = lookOf(tool);
  return (
    <article
      ref={ref}
      aria-label={label}
      tabIndex={-1}
      className={`scroll-mt-12 scroll-mb-16 space-y-3 overflow-hidden rounded-xl border bg-card p-3.5 text-sm sm:p-4 ${BORDERS[border]}`}
    >
      <div className="flex items-center gap-2">
        <Icon className="text-muted" />
        <span className="wrap-anywhere mr-auto font-semibold">{heading ?? name}</span>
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
  const sections = sectionsOf({ tool, input });
  const parts = sections.filter(({ part }) => part);
  const rest = sections.find(({ part }) => !part);
  return (
    <>
      {parts.length > 0 && (
        <ol className="space-y-3">
          {parts.map((each, index) => (
            <Part key={each.part?.name} {...each} number={index + 1} edited={edited} />
          ))}
        </ol>
      )}
      {rest && <Values {...rest} edited={edited} />}
    </>
  );
}

/** One of a guarded change's three calls. */
function Part({ part, number, ...call }: Section & ArgumentsProps & { number: number }): ReactNode {
  const { name, when } = part ?? {};
  return (
    <li aria-label={name} className="grid grid-cols-[auto_minmax(0,1fr)] gap-x-2.5 gap-y-1.5">
      <span
        aria-hidden
        className="grid size-5 place-items-center rounded-full bg-hover font-semibold text-muted text-xs"
      >
        {number}
      </span>
      <p className="wrap-anywhere text-muted">
        <span className="font-semibold text-ink">{name}</span> · {when}
        {call.tool !== "run_command" && (
          <>
            {" · "}
            <span className="font-medium text-ink">{lookOf(call.tool).name}</span>
          </>
        )}
      </p>
      <div className="col-span-2 space-y-2 empty:hidden sm:col-span-1 sm:col-start-2">
        <Values {...call} />
      </div>
    </li>
  );
}

function Values({ tool, input, edited }: ArgumentsProps): ReactNode {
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
