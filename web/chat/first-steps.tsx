import { useQuery } from "@tanstack/react-query";
import { Link, type LinkProps } from "@tanstack/react-router";
import { Check, ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { FirstSteps } from "../../core/conversations.ts";
import { api } from "../app/api.ts";
import { revise, useDraft } from "../app/drafts.ts";
import { modelsQuery, useMe } from "../app/queries.ts";
import { focusMessage } from "../app/shortcuts.ts";
import { Button } from "../ui/button.tsx";

const FIRST_QUESTION = "How much disk space is free?";

type Step = { id: "model" | keyof FirstSteps; title: string; text: string; to?: LinkProps["to"] };

const NEEDED: Step[] = [
  {
    id: "model",
    title: "Connect a model",
    text: "OpenAI, Anthropic, Ollama or anything compatible.",
    to: "/settings/models",
  },
  {
    id: "reply",
    title: "Get a first reply",
    text: `Try “${FIRST_QUESTION}”, and approve the command.`,
  },
];

const OPTIONAL: Step[] = [
  {
    id: "people",
    title: "Invite your team",
    text: "Members ask, and approvers decide.",
    to: "/settings/people",
  },
  {
    id: "policy",
    title: "Write a policy",
    text: "Say what runs at once, what asks and what never runs.",
    to: "/settings/policy",
  },
  {
    id: "tools",
    title: "Add your tools",
    text: "An MCP server lets Rove reach your other systems.",
    to: "/settings/mcp",
  },
];

/** An admin's way to a first reply, and then to what most teams do next. It goes once all is done. */
export function FirstStepsList(): ReactNode {
  const hiddenKey = `rove.first-steps-hidden.${useMe().id}`;
  const [hidden, setHidden] = useState(() => localStorage.getItem(hiddenKey) !== null);
  const models = useQuery(modelsQuery).data;
  const steps = useQuery({
    queryKey: ["first-steps"],
    queryFn: () => api.call("getFirstSteps"),
    enabled: !hidden,
    gcTime: 0,
  });
  if (!models) return null;
  const hasModel = models.items.length > 0;
  // Without a model nothing works, so that step cannot be hidden.
  if (hasModel && (hidden || !steps.data)) return null;

  const done: Partial<Record<Step["id"], boolean>> = { ...steps.data, model: hasModel };
  const isReady = NEEDED.every(({ id }) => done[id]);
  const shown = isReady ? OPTIONAL : hidden ? NEEDED.slice(0, 1) : NEEDED;
  const next = shown.find(({ id }) => !done[id]);
  if (!next) return null;

  function hide(): void {
    localStorage.setItem(hiddenKey, "1");
    setHidden(true);
    focusMessage();
  }

  const title = isReady ? "Next, if you like" : "Get started";
  return (
    <section aria-label={title} className="mt-6 rounded-2xl border bg-panel p-2">
      <div className="flex h-9 items-center gap-2.5 pl-2.5">
        <h2 className="font-semibold">{title}</h2>
        <p className="mr-auto text-[13px] text-muted">
          {shown.filter(({ id }) => done[id]).length} of {shown.length} done
        </p>
        {hasModel && (
          <Button look="quiet" size="small" onClick={hide}>
            Hide
          </Button>
        )}
      </div>
      <ol>
        {shown.map((step, index) => (
          <StepRow
            key={step.id}
            step={step}
            number={index + 1}
            state={done[step.id] ? "done" : step === next ? "next" : isReady ? "open" : "later"}
          />
        ))}
      </ol>
    </section>
  );
}

const MARKS = {
  done: "bg-good-soft text-good",
  next: "bg-accent text-on-accent",
  open: "border border-edge text-muted",
  later: "border border-edge text-muted",
};

type RowProps = { step: Step; number: number; state: keyof typeof MARKS };

function StepRow({ step: { title, text, to }, number, state }: RowProps): ReactNode {
  const [draft, setDraft] = useDraft("new");
  const isOpen = state === "next" || state === "open";

  function suggest(): void {
    if (!draft?.text) setDraft(revise(draft, { text: FIRST_QUESTION }));
    focusMessage();
  }

  const content = (
    <>
      <span
        aria-hidden
        className={`grid size-6 shrink-0 place-items-center rounded-full font-semibold text-xs ${MARKS[state]}`}
      >
        {state === "done" ? <Check className="size-3.5" /> : number}
      </span>
      <span className="min-w-0 flex-1">
        <span className={`block font-medium ${isOpen ? "" : "text-muted"}`}>
          {title}
          {state === "done" && <span className="sr-only">: done</span>}
        </span>
        {state !== "done" && <span className="block text-[13px] text-muted">{text}</span>}
      </span>
      {isOpen && <ChevronRight className="text-muted" />}
    </>
  );
  const style = "row gap-3! py-2";
  return (
    <li>
      {!isOpen ? (
        <div className="flex items-center gap-3 px-2.5 py-2">{content}</div>
      ) : to ? (
        <Link to={to} className={style}>
          {content}
        </Link>
      ) : (
        <button type="button" className={style} onClick={suggest}>
          {content}
        </button>
      )}
    </li>
  );
}
