import { queryOptions, useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { modelRoutes } from "../../core/api/models.ts";
import { api, queryClient } from "../app/api.ts";
import { newDraft, useDraft } from "../app/drafts.ts";
import { Button } from "../ui/button.tsx";
import { Confirm } from "../ui/dialog.tsx";
import { Failure, Form, TextArea } from "../ui/form.tsx";
import { Section } from "../ui/page.tsx";
import { Saved } from "../ui/saved.tsx";
import { Loaded } from "../ui/states.tsx";

const instructionsQuery = queryOptions({
  queryKey: ["instructions"],
  queryFn: () => api.call("getInstructions"),
});

export function Instructions(): ReactNode {
  const instructions = useQuery(instructionsQuery);
  const [draft, setDraft] = useDraft("instructions");
  const save = useMutation({
    mutationFn: (body: { text: string }) => api.call("setInstructions", { body }),
    onSuccess: (saved) => {
      queryClient.setQueryData(instructionsQuery.queryKey, saved);
      setDraft(undefined);
    },
  });
  return (
    <Section
      title="System instructions"
      description="The model reads these in every conversation, after Rove's own."
    >
      <Loaded query={instructions}>
        {({ text }) => (
          <Form schema={modelRoutes.setInstructions.body} onSubmit={(body) => save.mutate(body)}>
            <TextArea
              name="text"
              label="Instructions"
              rows={14}
              hint="Everyone can ask the model to repeat them, so put no secret here. What matters only for one task is better as a skill."
              placeholder="What should Rove know about your company and how it works?"
              value={draft?.text ?? text}
              readOnly={save.isPending}
              onChange={(event) => setDraft(newDraft(event.target.value))}
            />
            <Failure error={save.error} />
            <div className="flex flex-wrap items-center gap-3">
              <Button type="submit" look="primary" busy={save.isPending}>
                Save instructions
              </Button>
              {draft && (
                <Confirm
                  standalone
                  verb="Discard"
                  subject="changes"
                  onConfirm={async () => setDraft(undefined)}
                >
                  What you have typed since the last save is lost.
                </Confirm>
              )}
              <Saved when={save.isSuccess && !draft} />
            </div>
          </Form>
        )}
      </Loaded>
    </Section>
  );
}
