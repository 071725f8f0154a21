import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { z } from "zod";
import { Draft, hasEnded, type Proposal, WATCHING } from "../../core/proposals.ts";
import { api } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { Confirm, Modal } from "../ui/dialog.tsx";
import { Field, Form, Refused, TextArea } from "../ui/form.tsx";
import { refresh } from "./queries.ts";

/** A supplied package is kept as it is. Only the model can change that. */
function fieldsOver({ pluginPackage }: Draft): z.ZodType<Draft> {
  return z.preprocess(
    ({ bullets = "", packageVersion, ...typed }: Record<string, string>) => ({
      ...typed,
      bullets: bullets.split("\n").filter((line) => line.trim()),
      packageVersion: packageVersion?.trim() || undefined,
      pluginPackage,
    }),
    Draft,
  );
}

function ReviseDialog({
  proposal,
  onClose,
}: {
  proposal: Proposal;
  onClose: () => void;
}): ReactNode {
  const { id, draft } = proposal;
  const save = useMutation({
    mutationFn: (body: Draft) => api.call("reviseProposal", { params: { id }, body }),
    onSuccess: () => refresh().then(onClose),
  });
  return (
    <Modal title="Revise the proposal" onClose={onClose}>
      <Form schema={fieldsOver(draft)} error={save.error} onSubmit={(body) => save.mutate(body)}>
        <Field name="title" label="Title" defaultValue={draft.title} />
        <TextArea name="summary" label="Summary" rows={2} defaultValue={draft.summary} />
        <TextArea
          name="bullets"
          label="Main points"
          hint="One on each line."
          rows={3}
          defaultValue={draft.bullets.join("\n")}
        />
        <Field name="skillName" label="Skill name" defaultValue={draft.skillName} />
        <TextArea
          name="skillContent"
          label="Skill"
          rows={12}
          spellCheck={false}
          className="font-mono text-[13px]"
          defaultValue={draft.skillContent}
        />
        <TextArea name="rationale" label="Rationale" rows={2} defaultValue={draft.rationale} />
        <TextArea name="validation" label="Validation" rows={2} defaultValue={draft.validation} />
        <Field
          name="packageVersion"
          label="Version (optional)"
          hint="Empty takes the next after the repository's."
          required={false}
          defaultValue={draft.packageVersion}
        />
        <Refused />
        <div className="flex justify-end gap-2">
          <Button onClick={onClose}>Back</Button>
          <Button type="submit" look="primary" busy={save.isPending}>
            Save and ask again
          </Button>
        </div>
      </Form>
    </Modal>
  );
}

export function ReviseOrCancel({ proposal }: { proposal: Proposal }): ReactNode {
  const [isRevising, setRevising] = useState(false);
  const { id, isRevisable, step } = proposal;
  if (hasEnded(proposal)) return null;
  const consequence =
    step === "publish" || WATCHING.includes(step)
      ? "It ends for good, and its pull request, if it has one, is closed."
      : "It ends for good, and its version can never be activated. What was merged stays on GitHub.";
  return (
    <>
      {isRevisable && <Button onClick={() => setRevising(true)}>Revise</Button>}
      {isRevising && <ReviseDialog proposal={proposal} onClose={() => setRevising(false)} />}
      <Confirm
        standalone
        verb="Cancel"
        subject="proposal"
        onConfirm={() => api.call("cancelProposal", { params: { id } }).then(refresh)}
      >
        {consequence}
      </Confirm>
    </>
  );
}
