import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { plural } from "../../core/text.ts";
import { api, isRefusal, queryClient } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { Confirm } from "../ui/dialog.tsx";
import { Failure } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { type Checked, type Draft, hasComments, policyQuery, type Saved } from "./draft.ts";

type Props = {
  saved: Saved;
  draft: Draft | undefined;
  /** What the server makes of the draft, or else what is wrong with it. */
  checked: Checked | undefined;
  problem: string | undefined;
  onSaved: (sent: Draft, version: number) => void;
  onDiscard: () => void;
};

export function SaveBar({ saved, draft, checked, problem, onSaved, onDiscard }: Props): ReactNode {
  const save = useMutation({
    mutationFn: ({ source, version }: Draft) =>
      api.call("setPolicy", { body: { ...source, version } }),
    onSuccess: (policy, sent) => {
      queryClient.setQueryData(policyQuery.queryKey, policy);
      onSaved(sent, policy.version);
    },
    onError: (error) => isRefusal(error, 409) && queryClient.invalidateQueries(policyQuery),
  });

  if (!draft) {
    return (
      <p role="status" className="text-good">
        {save.isSuccess && "Saved. It applies at once, to waiting requests too."}
      </p>
    );
  }
  const { source, version } = draft;
  const overtaken = version < saved.version && !save.isPending;
  // A refusal is about the text that was sent, and says nothing of later edits.
  const refused = JSON.stringify(save.variables?.source) === JSON.stringify(source);
  const fewer = saved.rules.length - (checked ?? saved).rules.length;
  const notes = [
    fewer > 0 && `${plural(fewer, "rule")} fewer.`,
    checked?.warnings.length && `${plural(checked.warnings.length, "warning")}.`,
    "rules" in source && hasComments(saved.yaml) && "Saving removes the YAML's comments.",
  ].filter(Boolean);
  return (
    <div className="sticky bottom-3 space-y-3 rounded-xl border border-edge bg-card p-3 shadow-float">
      {overtaken && <Conflict yaml={saved.yaml} />}
      {problem ? (
        <Notice tone="bad">{problem}</Notice>
      ) : (
        refused && !overtaken && <Failure error={save.error} />
      )}
      <div className="flex flex-wrap items-center justify-end gap-x-1 gap-y-2">
        <p role="status" className="flex-1 basis-28 pl-1">
          <span className="block font-medium">Unsaved changes</span>
          <span className="text-[13px] text-muted">
            {notes.join(" ") || "Kept in this browser."}
          </span>
        </p>
        <Confirm verb="Discard" subject="your changes" onConfirm={async () => onDiscard()}>
          The editor goes back to the saved policy.
        </Confirm>
        {overtaken ? (
          <Button look="danger" onClick={() => save.mutate({ source, version: saved.version })}>
            Replace their version
          </Button>
        ) : (
          <Button look="primary" busy={save.isPending} onClick={() => save.mutate(draft)}>
            Save policy
          </Button>
        )}
      </div>
    </div>
  );
}

function Conflict({ yaml }: { yaml: string }): ReactNode {
  return (
    <>
      <Notice tone="bad">
        Someone else saved the policy while you were editing, so yours is not saved. Discard your
        changes to work from their version, or replace it and undo what they did.
      </Notice>
      <details className="px-1">
        <summary className="w-fit rounded-xs font-medium">Show their version</summary>
        <textarea
          readOnly
          aria-label="Their version"
          rows={8}
          wrap="off"
          value={yaml}
          className="mt-2 block w-full rounded-lg border bg-well p-3 font-mono text-[13px]"
        />
      </details>
    </>
  );
}
