import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { z } from "zod";
import { CaseInput, EXPECTATIONS, KEEPING, type Recording } from "../../core/cases.ts";
import { printable } from "../../core/text.ts";
import { modelsQuery } from "../app/queries.ts";
import { Button } from "../ui/button.tsx";
import { Choice } from "../ui/choice.tsx";
import { Fold } from "../ui/fold.tsx";
import { Field, Form, Refused, TextArea } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { refreshCases } from "./queries.ts";
import { type Keyed, Recordings } from "./recordings.tsx";

const LABELS: Record<(typeof EXPECTATIONS)[number], string> = {
  toolsCalled: "Tools it must call",
  toolsNotCalled: "Tools it must not call",
  textPresent: "Text the answer must have",
  textAbsent: "Text the answer must not have",
};

function fieldsWith(recordings: Recording[]): z.ZodType<CaseInput> {
  const lines = (text = ""): string[] => text.split(/\r?\n/).filter((line) => line.trim());
  return z.preprocess(
    ({ name, model, prompt, ...typed }: Record<string, string>) => ({
      ...{ name, model, prompt, recordings },
      ...Object.fromEntries(EXPECTATIONS.map((kind) => [kind, lines(typed[kind])])),
    }),
    CaseInput,
  );
}

type Props = {
  contents: CaseInput;
  /** What Rove answered in the conversation. */
  answer?: string;
  notes?: string[];
  /** Why it can only be read. */
  whyFixed?: string | null;
  onSave(input: CaseInput): Promise<unknown>;
  onClose(): void;
};

export function CaseForm({
  contents,
  answer,
  notes = [],
  whyFixed,
  onSave,
  onClose,
}: Props): ReactNode {
  const [recordings, setRecordings] = useState<Keyed>([...contents.recordings.entries()]);
  const save = useMutation({ mutationFn: onSave, onSuccess: refreshCases });
  const profiles = useQuery(modelsQuery).data?.items.map(({ name }) => name) ?? [];
  const readOnly = Boolean(whyFixed);
  return (
    <Form
      schema={fieldsWith(recordings.map(([, recording]) => recording))}
      error={save.error}
      onSubmit={(input) => save.mutate(input)}
    >
      <Notice tone={readOnly ? "neutral" : "warn"}>{whyFixed ?? KEEPING}</Notice>
      <div className="grid gap-4 sm:grid-cols-[2fr_1fr]">
        <Field name="name" label="Name" readOnly={readOnly} defaultValue={contents.name} />
        <Choice name="model" label="Model" disabled={readOnly} defaultValue={contents.model}>
          {[...new Set([contents.model, ...profiles])].filter(Boolean).map((name) => (
            <option key={name}>{name}</option>
          ))}
        </Choice>
      </div>
      <TextArea
        name="prompt"
        label="Prompt"
        hint={notes.join(" ")}
        rows={3}
        readOnly={readOnly}
        defaultValue={contents.prompt}
      />
      <Recordings recordings={recordings} isFixed={readOnly} onChange={setRecordings} />
      {answer && <Fold label="What Rove answered">{printable(answer)}</Fold>}
      <div className="grid gap-4 sm:grid-cols-2">
        {EXPECTATIONS.map((kind) => (
          <TextArea
            key={kind}
            name={kind}
            label={LABELS[kind]}
            rows={2}
            spellCheck={false}
            readOnly={readOnly}
            defaultValue={contents[kind].map((text) => text.replace(/\s+/g, " ")).join("\n")}
          />
        ))}
      </div>
      <p className="-mt-2 text-[13px] text-muted">
        One on each line. In text, letter case and spacing make no difference.
      </p>
      <Refused />
      {!readOnly && (
        <div className="flex justify-end gap-2">
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" look="primary" busy={save.isPending}>
            Save test case
          </Button>
        </div>
      )}
    </Form>
  );
}
