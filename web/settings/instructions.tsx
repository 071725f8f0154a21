import { queryOptions, useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { modelRoutes } from "../../core/api/models.ts";
import { api, queryClient } from "../app/api.ts";
import { newDraft, useDraft } from "../app/drafts.ts";
import { Button } from "../ui/button.tsx";
import { Failure, Form, TextArea } from "../ui/form.tsx";
import { Section } from "../ui/page.tsx";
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
              rows={6}
              placeholder="What should Rove know about your company and how it works?"
              value={draft?.text ?? text}
              readOnly={save.isPending}
              onChange={(event) => setDraft(newDraft(event.target.value))}
            />
            <Failure error={save.error} />
            <div className="flex items-center gap-3">
              <Button type="submit" busy={save.isPending}>
                Save instructions
              </Button>
              {draft && (
                <Button look="quiet" onClick={() => setDraft(undefined)}>
                  Discard changes
                </Button>
              )}
              <span role="status" className="text-good">
                {save.isSuccess && !draft && "Saved"}
              </span>
            </div>
          </Form>
        )}
      </Loaded>
    </Section>
  );
}
