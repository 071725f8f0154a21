import { queryOptions, useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { z } from "zod";
import type { Output } from "../../core/api/client.ts";
import { Role } from "../../core/people.ts";
import { SsoInput, SsoSettings } from "../../core/sso.ts";
import { api, queryClient } from "../app/api.ts";
import { methodsQuery } from "../sign-in/methods.ts";
import { Button } from "../ui/button.tsx";
import { Confirm } from "../ui/dialog.tsx";
import { Field, Fieldset, Form, Refused, TextArea } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { Section } from "../ui/page.tsx";
import { Saved } from "../ui/saved.tsx";
import { Secret } from "../ui/secret.tsx";
import { Loaded } from "../ui/states.tsx";
import { Step } from "../ui/step.tsx";
import { ROLES } from "./roles.tsx";

const ssoQuery = queryOptions({ queryKey: ["sso"], queryFn: () => api.call("getSso") });

function store(view: Output<"getSso">): void {
  queryClient.setQueryData(ssoQuery.queryKey, view);
  void queryClient.invalidateQueries(methodsQuery);
}

/** One group a line, because a directory's names can hold commas and spaces. */
const Fields = z.preprocess((values: Record<string, string>) => {
  const groups = Role.options.map((role) => [role, values[role]?.match(/\S.*/g) ?? []]);
  return {
    ...values,
    clientSecret: values.clientSecret || undefined,
    groups: Object.fromEntries(groups),
  };
}, SsoInput);

export function Sso(): ReactNode {
  const sso = useQuery(ssoQuery);

  async function turnOff(): Promise<void> {
    store(await api.call("removeSso"));
  }

  const off = sso.data?.settings && (
    <Confirm standalone verb="Turn off" subject="single sign-on" onConfirm={turnOff}>
      The saved settings and secret are deleted, and anyone without a password, maybe you, cannot
      sign in again. Accounts, current sign-ins and API tokens stay.
    </Confirm>
  );
  return (
    <Section
      title="Single sign-on"
      description="Let people sign in through an OpenID Connect provider. Their groups decide their role."
      action={off}
    >
      <Loaded query={sso}>{(view) => <SsoForm {...view} />}</Loaded>
    </Section>
  );
}

function SsoForm({ redirectUri, settings }: Output<"getSso">): ReactNode {
  const { shape } = SsoSettings;
  const [issuer, setIssuer] = useState(settings?.issuer ?? "");
  const [timesSaved, setTimesSaved] = useState(0);
  const keepsSecret =
    settings && URL.parse(shape.issuer.safeParse(issuer).data ?? "")?.href === settings.issuer;
  const save = useMutation({
    mutationFn: (body: SsoInput) => api.call("saveSso", { body }),
    onSuccess: (view) => {
      store(view);
      setTimesSaved(timesSaved + 1);
    },
  });
  return (
    <Form
      schema={Fields}
      error={save.error}
      onSubmit={(body) => save.mutate(body)}
      onChange={() => save.isSuccess && save.reset()}
    >
      {settings && (
        <Notice tone="good">
          Single sign-on is on. The sign-in page offers “Sign in with {settings.label}”.
        </Notice>
      )}
      <div className="divide-y rounded-xl border bg-card">
        <Step
          title="Register Rove"
          text="At your provider, add a web application with this redirect URI."
        >
          <Secret label="Redirect URI" value={redirectUri} />
        </Step>
        <Step
          title="Connect"
          text="Enter what the provider gave you. Saving checks the issuer; the first sign-in checks the rest."
        >
          <div className="grid gap-4 sm:grid-cols-[1fr_2fr]">
            <Field
              name="label"
              label="Label"
              autoComplete="off"
              defaultValue={settings?.label}
              hint="Follows “Sign in with”."
            />
            <Field
              name="issuer"
              label="Issuer"
              type="url"
              placeholder="https://login.example.com"
              value={issuer}
              onChange={(event) => setIssuer(event.target.value)}
            />
          </div>
          <Field
            name="clientId"
            label="Client ID"
            autoComplete="off"
            defaultValue={settings?.clientId}
          />
          <Field
            // Saving empties it.
            key={timesSaved}
            name="clientSecret"
            label="Client secret"
            type="password"
            autoComplete="new-password"
            required={!keepsSecret}
            placeholder={keepsSecret ? "Leave empty to keep the saved secret" : ""}
            hint={
              settings && !keepsSecret
                ? "The issuer has changed, so enter the secret again. A saved secret goes only to the issuer that it was entered for."
                : "Stored encrypted and never shown."
            }
          />
          <div className="grid gap-4 sm:grid-cols-[2fr_1fr]">
            <Field
              name="scopes"
              label="Scopes"
              autoComplete="off"
              defaultValue={shape.scopes.parse(settings?.scopes)}
            />
            <Field
              name="groupsClaim"
              label="Groups claim"
              autoComplete="off"
              defaultValue={shape.groupsClaim.parse(settings?.groupsClaim)}
            />
          </div>
        </Step>
        <Step
          title="Give roles"
          text="At each sign-in a person gets the highest role among their groups, and so do you. Anyone in none of them is turned away."
        >
          <Fieldset
            name="groups"
            label="Groups"
            hint="One a line, spelled exactly as the provider sends it."
          >
            <div className="grid gap-4 text-[13px] sm:grid-cols-3">
              {Role.options.map((role) => (
                <TextArea
                  key={role}
                  name={role}
                  label={`${ROLES[role].label}s`}
                  rows={3}
                  spellCheck={false}
                  defaultValue={settings?.groups[role].join("\n")}
                />
              ))}
            </div>
          </Fieldset>
        </Step>
      </div>
      <Refused />
      <div className="flex items-center gap-3">
        <Button type="submit" look="primary" busy={save.isPending}>
          {settings ? "Save" : "Turn on"}
        </Button>
        <Saved when={settings !== null && save.isSuccess} />
      </div>
    </Form>
  );
}
