import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { describeCounts, type Trial, whyStopped } from "../../core/cases.ts";
import { OverrideInput, shortCommit } from "../../core/proposals.ts";
import { printable } from "../../core/text.ts";
import { api } from "../app/api.ts";
import { useMe } from "../app/queries.ts";
import { Button } from "../ui/button.tsx";
import { Modal } from "../ui/dialog.tsx";
import { Form, Refused, TextArea } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { Section } from "../ui/page.tsx";
import { Comparisons } from "./comparison.tsx";
import { refresh } from "./queries.ts";

type Props = { id: string; trial: Trial };

function OverrideDialog({ id, trial, onClose }: Props & { onClose(): void }): ReactNode {
  const override = useMutation({
    mutationFn: ({ reason }: { reason: string }) =>
      api.call("overrideCases", { params: { id }, body: { commit: trial.commit, reason } }),
    onSuccess: () => refresh().then(onClose),
  });
  return (
    <Modal title="Override the test cases?" onClose={onClose}>
      <Form
        schema={OverrideInput.pick({ reason: true })}
        error={override.error}
        onSubmit={(values) => override.mutate(values)}
      >
        <p className="text-muted">
          {whyStopped(trial.cases)} Commit {shortCommit(trial.commit)} can then be activated all the
          same. It still needs its approvals.
        </p>
        <TextArea
          name="reason"
          label="Reason"
          hint="It goes into the timeline and the audit log, with your name."
          rows={3}
          required
        />
        <Refused />
        <div className="flex justify-end gap-2">
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" look="danger" busy={override.isPending}>
            Override
          </Button>
        </div>
      </Form>
    </Modal>
  );
}

export function TrialSection({ id, trial }: Props): ReactNode {
  // What the admin saw, so that a push while they type is refused and not overridden.
  const [seen, setSeen] = useState<Trial>();
  const { commit, cases, override, isOverridable } = trial;
  const mayOverride = useMe().role === "admin" && isOverridable;
  return (
    <Section
      title="Test cases"
      description={`${describeCounts(cases)}, at commit ${shortCommit(commit)}.`}
      action={mayOverride && <Button onClick={() => setSeen(trial)}>Override…</Button>}
    >
      {seen && <OverrideDialog id={id} trial={seen} onClose={() => setSeen(undefined)} />}
      {override && (
        <Notice tone="neutral">
          {override.by} overrode this. Reason: {printable(override.reason)}
        </Notice>
      )}
      {cases.length > 0 && <Comparisons cases={cases} />}
    </Section>
  );
}
