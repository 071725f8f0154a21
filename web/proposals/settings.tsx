import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { z } from "zod";
import type { Output } from "../../core/api/client.ts";
import { DEFAULT_WORKFLOW_PATH, SettingsChange } from "../../core/proposals.ts";
import { api, queryClient } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { Confirm } from "../ui/dialog.tsx";
import { Checkbox, Field, Form, Refused } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { Section } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";

type View = Output<"getProposalSettings">;

const KEY = ["proposal-settings"];
const KEPT = "Saved. Leave it empty to keep it.";

const Fields = z.preprocess(
  ({ token, merge, webhookSecret, withoutWebhook, ...typed }: Record<string, string>) => ({
    ...typed,
    token: token?.trim() || undefined,
    merge: Boolean(merge),
    webhookSecret: withoutWebhook ? null : webhookSecret?.trim() || undefined,
  }),
  SettingsChange,
);

function SettingsForm({ view: { settings, webhookUrl } }: { view: View }): ReactNode {
  const [timesSaved, setTimesSaved] = useState(0);
  function show(saved: View): void {
    queryClient.setQueryData(KEY, saved);
    setTimesSaved((times) => times + 1);
  }
  const save = useMutation({
    mutationFn: (body: SettingsChange) => api.call("saveProposalSettings", { body }),
    onSuccess: show,
  });
  return (
    <Form
      schema={Fields}
      error={save.error}
      onSubmit={(body) => save.mutate(body)}
      onChange={() => save.isSuccess && save.reset()}
    >
      {/* Saving empties the secrets. */}
      <div
        key={timesSaved + JSON.stringify(settings)}
        className="wrap-anywhere space-y-4 rounded-xl border bg-card p-5"
      >
        <Field
          name="repo"
          label="Repository"
          placeholder="owner/name"
          defaultValue={settings?.repo}
          hint="To activate its releases, approve it under Plugins too."
        />
        <Field
          name="token"
          label="Token"
          type="password"
          autoComplete="new-password"
          required={!settings}
          placeholder={settings ? KEPT : undefined}
          hint="It needs to write contents and pull requests, and to read Actions. Saving checks that."
        />
        <Field
          name="workflowPath"
          label="Release workflow"
          defaultValue={settings?.workflowPath ?? DEFAULT_WORKFLOW_PATH}
          hint="Only a release that this workflow has run for can be activated."
        />
        <Checkbox
          name="merge"
          label="Let Rove merge a pull request once it has passed review"
          defaultChecked={settings?.merge}
        />
        <Field
          name="webhookSecret"
          label="Webhook secret (optional)"
          type="password"
          autoComplete="new-password"
          required={false}
          placeholder={settings?.hasWebhookSecret ? KEPT : undefined}
          hint={
            <>
              Without a webhook, Rove notices changes within ten minutes. For one, have GitHub send
              pushes, pull requests, releases and workflow runs to <code>{webhookUrl}</code>.
            </>
          }
        />
        {settings?.hasWebhookSecret && (
          <Checkbox name="withoutWebhook" label="Remove the webhook secret" />
        )}
      </div>
      <Refused />
      {save.data?.warning && <Notice tone="warn">{save.data.warning}</Notice>}
      <div className="flex items-center gap-3">
        <Button type="submit" look="primary" busy={save.isPending}>
          Save
        </Button>
        <output className="mr-auto text-good">{save.isSuccess ? "Saved" : ""}</output>
        {settings && (
          <Confirm
            standalone
            verb="Turn off"
            subject="proposals"
            onConfirm={() => api.call("removeProposalSettings").then(show).then(save.reset)}
          >
            The token and the webhook secret are erased, and proposals under way are blocked. Active
            plugins stay.
          </Confirm>
        )}
      </div>
    </Form>
  );
}

export function ProposalSettings(): ReactNode {
  const query = useQuery({ queryKey: KEY, queryFn: () => api.call("getProposalSettings") });
  return (
    <Section
      title="Proposals"
      description="When someone asks Rove to remember something, it proposes a skill as a pull request to this GitHub repository."
    >
      <Loaded query={query}>{(view) => <SettingsForm view={view} />}</Loaded>
    </Section>
  );
}
