import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import type { z } from "zod";
import { api, queryClient } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { Checkbox, Form, Refused } from "../ui/form.tsx";
import { Saved } from "../ui/saved.tsx";
import { Access } from "./access.tsx";
import { Connection } from "./connection.tsx";
import { Fields } from "./fields.ts";
import { type SlackView, slackQuery } from "./queries.ts";

export function SettingsForm({ view }: { view: SlackView }): ReactNode {
  const { workspace, status, users, channels, ...settings } = view;
  const [timesSaved, setTimesSaved] = useState(0);
  const save = useMutation({
    mutationFn: (body: z.infer<typeof Fields>) => api.call("saveSlack", { body }),
    onSuccess: async (saved) => {
      await queryClient.cancelQueries(slackQuery);
      queryClient.setQueryData(slackQuery.queryKey, saved);
      setTimesSaved((times) => times + 1);
    },
  });
  return (
    <Form
      schema={Fields}
      error={save.error}
      onSubmit={(body) => save.mutate(body)}
      onChange={() => save.isSuccess && save.reset()}
    >
      {/* Saving empties the secrets. Another admin's change is taken up, so that it is not undone. */}
      <div
        key={timesSaved + JSON.stringify(settings)}
        className="divide-y rounded-xl border bg-card"
      >
        {workspace ? (
          <>
            <div className="p-5">
              <Checkbox name="enabled" label="Answer in Slack" defaultChecked={view.enabled} />
            </div>
            <Access view={view} />
            <Connection view={view} />
          </>
        ) : (
          <>
            <input type="hidden" name="enabled" />
            <Connection view={view} />
            <Access view={view} />
          </>
        )}
      </div>
      <Refused />
      <div className="flex items-center gap-3">
        <Button type="submit" look="primary" busy={save.isPending}>
          {workspace ? "Save" : "Connect"}
        </Button>
        <Saved when={workspace !== null && save.isSuccess} />
      </div>
    </Form>
  );
}
