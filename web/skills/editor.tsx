import { useMutation } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import type { ReactNode } from "react";
import type { WholeSkill } from "../../core/api/skills.ts";
import { MASK } from "../../core/masking.ts";
import { TEMPLATE } from "../../core/skills/skill.ts";
import { printable } from "../../core/text.ts";
import { api, queryClient } from "../app/api.ts";
import { useDraft } from "../app/drafts.ts";
import { Button } from "../ui/button.tsx";
import { Confirm } from "../ui/dialog.tsx";
import { Fold } from "../ui/fold.tsx";
import { Failure } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { Saved } from "../ui/saved.tsx";
import { MarkdownField } from "./markdown-field.tsx";
import { libraryQuery } from "./queries.ts";

/** Unsaved text outlasts a reload. Its draft's `requestId` is the revision that it started from. */
export function Editor({
  name = "",
  skill,
}: {
  name?: string;
  skill?: WholeSkill | undefined;
}): ReactNode {
  const navigate = useNavigate();
  const [draft, setDraft] = useDraft(`skill.${name}`);
  const text = draft?.text ?? skill?.markdown ?? TEMPLATE;
  const startedFrom = draft?.requestId ?? skill?.revision ?? "";
  const refresh = (): Promise<void> =>
    queryClient.invalidateQueries({ queryKey: libraryQuery.queryKey });

  const save = useMutation({
    mutationFn: (revision: string) =>
      skill
        ? api.call("editSkill", { params: { name }, body: { markdown: text, revision } })
        : api.call("addSkill", { query: { replace: "false" }, file: new Blob([text]) }),
    onError: refresh,
    async onSuccess(saved) {
      if (saved.name !== name)
        await navigate({ to: "/settings/skills", search: { skill: saved.name }, replace: true });
      await refresh();
      setDraft(undefined);
    },
  });
  const isBehind = skill && startedFrom !== skill.revision && !save.isPending;
  const wrongLine = /, line (\d+):/.exec(save.error?.message ?? "")?.[1];

  async function discard(): Promise<void> {
    setDraft(undefined);
    save.reset();
  }

  return (
    <>
      <MarkdownField
        text={text}
        wrongLine={wrongLine ? Number(wrongLine) : undefined}
        readOnly={save.isPending}
        onChange={(next) =>
          setDraft(next === skill?.markdown ? undefined : { text: next, requestId: startedFrom })
        }
      />
      {isBehind && (
        <Fold label="Their version">
          <pre className="whitespace-pre-wrap">{printable(skill.markdown)}</pre>
        </Fold>
      )}
      <div className="sticky bottom-0 space-y-3 bg-canvas py-3">
        {isBehind && (
          <Notice tone="warn">
            Someone else has saved this skill since you began. Their version is under yours.
          </Notice>
        )}
        {(!isBehind || wrongLine) && <Failure error={save.error} />}
        {!draft && text.includes(MASK) && (
          <Notice tone="warn">Rove masks its own secrets in a skill as {MASK}.</Notice>
        )}
        <div className="flex flex-wrap items-center gap-3">
          <Button
            look={isBehind ? "danger" : "primary"}
            busy={save.isPending}
            onClick={() => save.mutate(isBehind ? skill.revision : startedFrom)}
          >
            {isBehind ? "Save over theirs" : "Save skill"}
          </Button>
          {draft && (
            <Confirm standalone verb="Discard" subject="changes" onConfirm={discard}>
              What you have typed since the last save is lost.
            </Confirm>
          )}
          <Saved when={save.isSuccess && !draft} />
        </div>
      </div>
    </>
  );
}
