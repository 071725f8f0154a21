import {
  type ComponentProps,
  createContext,
  type ReactNode,
  type SubmitEvent,
  use,
  useEffect,
  useId,
  useRef,
  useState,
} from "react";
import type { z } from "zod";
import { explain } from "../app/api.ts";
import { Notice } from "./notice.tsx";

type Problems = Record<string, string | undefined>;

const WHOLE_FORM = "*";

const ProblemsContext = createContext<Problems>({});

type FormProps<T> = {
  /** Usually a route's own body schema. Each field's `name` is one of its keys. */
  schema: z.ZodType<T>;
  /** `action` is the `value` of the button that was pressed. */
  onSubmit: (values: T, action: string) => void;
  onChange?: () => void;
  /** Why the request failed. It shows beside the field that it names, or else in `<Refused />`. */
  error?: Error | null;
  children: ReactNode;
};

/** Moves to the first field that has a problem, and says whether there is one. */
function focusFirst(form: HTMLFormElement, problems: Problems): boolean {
  const wrong = [...form.querySelectorAll<HTMLInputElement>("[name]")].find(
    ({ name }) => problems[name],
  );
  wrong?.closest("details")?.setAttribute("open", "");
  wrong?.focus();
  return wrong !== undefined;
}

/** Checks its fields against a schema, and shows each problem beside its field. */
export function Form<T>({ schema, onSubmit, onChange, error, children }: FormProps<T>): ReactNode {
  const [problems, setProblems] = useState<Problems>({});
  const element = useRef<HTMLFormElement>(null);

  useEffect(() => {
    if (!error || !element.current) return;
    const [, name = "", problem] = explain(error).match(/^(\w+): ([^;]+)$/) ?? [];
    const named = { [name]: problem };
    setProblems(focusFirst(element.current, named) ? named : { [WHOLE_FORM]: explain(error) });
  }, [error]);

  function submit(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const form = event.currentTarget;
    const values = Object.fromEntries(new FormData(form));
    const result = schema.safeParse(values);
    const found: Problems = {};
    for (const input of form.querySelectorAll<HTMLInputElement>("[required]:invalid")) {
      if (input.validity.valueMissing) found[input.name] = "Fill this in";
    }
    for (const { path, message } of result.error?.issues ?? []) found[String(path[0])] ??= message;
    setProblems(found);
    if (!focusFirst(form, found) && result.success)
      onSubmit(result.data, event.submitter?.getAttribute("value") ?? "");
  }

  return (
    <form
      ref={element}
      noValidate
      onSubmit={submit}
      onChange={({ target }) => {
        setProblems({ ...problems, [target.name]: undefined });
        onChange?.();
      }}
      className="flex flex-col gap-4"
    >
      <ProblemsContext value={problems}>{children}</ProblemsContext>
    </form>
  );
}

export const CONTROL =
  "block w-full rounded-lg border border-edge bg-card px-3 py-2 -outline-offset-1 read-only:bg-well aria-invalid:border-bad aria-invalid:outline-bad max-sm:text-base";

type Labelled = { name: string; label: string; hint?: ReactNode };
type ControlProps = Pick<ComponentProps<"input">, "id" | "aria-invalid" | "aria-describedby">;

/** A label, hint and problem around any control. */
export function Labels({
  name,
  label,
  hint,
  children,
}: Labelled & { children: (props: ControlProps) => ReactNode }): ReactNode {
  const id = useId();
  const problem = use(ProblemsContext)[name];
  return (
    <div>
      <label htmlFor={id} className="mb-1.5 block font-medium">
        {label}
      </label>
      {children({ id, "aria-invalid": Boolean(problem), "aria-describedby": `${id}-notes` })}
      <Notes id={`${id}-notes`} problem={problem} hint={hint} />
    </div>
  );
}

function Notes({
  id,
  problem,
  hint,
}: {
  id: string;
  problem?: string;
  hint: ReactNode;
}): ReactNode {
  return (
    <div id={id} className="text-[13px] *:mt-1.5">
      {problem && <p className="text-bad">{problem}</p>}
      {hint && <p className="text-muted">{hint}</p>}
    </div>
  );
}

export function Field({
  label,
  hint,
  className = "",
  ...input
}: Labelled & ComponentProps<"input">): ReactNode {
  return (
    <Labels name={input.name} label={label} hint={hint}>
      {(props) => (
        <input
          required
          spellCheck={false}
          {...input}
          {...props}
          className={`${CONTROL} ${className}`}
        />
      )}
    </Labels>
  );
}

export function TextArea({
  label,
  hint,
  className = "",
  ...input
}: Labelled & ComponentProps<"textarea">): ReactNode {
  return (
    <Labels name={input.name} label={label} hint={hint}>
      {(props) => <textarea {...input} {...props} className={`${CONTROL} ${className}`} />}
    </Labels>
  );
}

/** Several controls that share one label and one problem. */
export function Fieldset({
  name,
  label,
  hint,
  children,
}: Labelled & { children: ReactNode }): ReactNode {
  const id = useId();
  const problem = use(ProblemsContext)[name];
  return (
    <fieldset name={name} tabIndex={-1} aria-describedby={id} className="min-w-0 outline-none">
      <legend className="mb-1.5 font-medium">{label}</legend>
      {children}
      <Notes id={id} problem={problem} hint={hint} />
    </fieldset>
  );
}

export function Checkbox({
  label,
  ...input
}: { label: string } & ComponentProps<"input">): ReactNode {
  return (
    <label className="flex w-fit cursor-pointer items-center gap-2.5">
      <input type="checkbox" {...input} className="size-4 shrink-0 accent-accent" />
      {label}
    </label>
  );
}

/** The form's `error`, unless it is shown beside a field. */
export function Refused(): ReactNode {
  const problem = use(ProblemsContext)[WHOLE_FORM];
  return problem && <Notice tone="bad">{problem}</Notice>;
}

/** Why a request failed, or nothing when it did not. */
export function Failure({ error }: { error: Error | null }): ReactNode {
  return error && <Notice tone="bad">{explain(error)}</Notice>;
}
