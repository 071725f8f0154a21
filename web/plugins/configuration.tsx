import { useMutation } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { type ReactNode, useState } from "react";
import type { ConfigurationChange, Review } from "../../core/plugins/installation.ts";
import { printable, revealed } from "../../core/text.ts";
import { api } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { Choice } from "../ui/choice.tsx";
import { Checkbox, Failure, Field, Fieldset, Form, TextArea } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { Section } from "../ui/page.tsx";
import { Secret } from "../ui/secret.tsx";
import { isChanged, schemaFor } from "./configuration-fields.ts";
import { changing } from "./queries.ts";

const GROWING = "field-sizing-content";

function labelOf({ label, required }: { label: string; required: boolean }): string {
  return `${printable(label)}${required ? "" : " (optional)"}`;
}

export function Configuration({ review }: { review: Review }): ReactNode {
  const { installation, version, permissions, settings, secrets, channel, whyGated } = review;
  const { digest } = version;
  const isActive = digest === installation.activeDigest;
  const hasFields = permissions.length + settings.length + secrets.length > 0;
  const [editedRevision, setEditedRevision] = useState<string>();
  const isEdited = editedRevision === installation.revision;
  const submit = useMutation({
    mutationFn({ body, action }: { body: ConfigurationChange; action: string }) {
      async function send(): Promise<void> {
        const { id, revision } = isChanged(review, body)
          ? await api.call("configurePlugin", { body })
          : body;
        if (action === "activate")
          await api.call("activatePlugin", { body: { id, revision, digest } });
      }
      return changing(send());
    },
    // What it was given holds secrets.
    gcTime: 0,
  });
  const doing = submit.isPending ? submit.variables.action : undefined;
  const done = submit.isSuccess ? submit.variables.action : undefined;

  return (
    <Section
      title={hasFields ? "Configuration" : "Activation"}
      description={
        hasFields
          ? "What you save here takes effect when a version is next activated."
          : "This version needs no permission, setting or secret."
      }
    >
      <Form
        key={installation.revision}
        schema={schemaFor(review)}
        onSubmit={(body, action) => submit.mutate({ body, action })}
        onChange={() => {
          setEditedRevision(installation.revision);
          if (!submit.isPending) submit.reset();
        }}
      >
        {permissions.length > 0 && (
          <Fieldset
            name="grants"
            label="Permissions"
            hint="It can be activated only with every one."
          >
            <div className="space-y-2">
              {permissions.map(({ capability, meaning, isGranted }) => (
                <Checkbox
                  key={capability}
                  name={`grants.${capability}`}
                  label={revealed(meaning)}
                  defaultChecked={isGranted}
                />
              ))}
            </div>
          </Fieldset>
        )}
        {settings.map((setting) => (
          <SettingField key={setting.key} setting={setting} />
        ))}
        {secrets.map((secret) => (
          <SecretField key={secret.key} secret={secret} />
        ))}
        {channel && <ChannelFields channel={channel} />}
        {/* What is missing was judged on the saved configuration. */}
        <Remaining review={isEdited || submit.error ? { ...review, whyNotReady: [] } : review} />
        <Failure error={submit.error} />
        {done && (
          <Notice tone="good">
            {done === "save" ? "Saved for the next activation." : `${version.version} is active.`}
          </Notice>
        )}
        {/* Save comes first, so that Enter in a field never activates. */}
        <div className="flex flex-wrap gap-2">
          {hasFields && (
            <Button type="submit" value="save" busy={doing === "save"}>
              Save
            </Button>
          )}
          {!whyGated && (hasFields || !isActive) && (
            <Button type="submit" value="activate" look="primary" busy={doing === "activate"}>
              {isActive ? "Save and apply" : `Activate ${version.version}`}
            </Button>
          )}
          {isActive && !hasFields && !done && <p className="text-muted">It is active.</p>}
        </div>
      </Form>
    </Section>
  );
}

function Remaining({ review: { whyNotReady, whyGated } }: { review: Review }): ReactNode {
  return (
    <>
      {whyNotReady.length > 0 && (
        <Notice tone="warn">
          Before this version can be activated:
          <ul className="mt-1 list-disc pl-4">
            {whyNotReady.map((reason) => (
              <li key={reason}>{printable(reason)}</li>
            ))}
          </ul>
        </Notice>
      )}
      {whyGated && (
        <Notice tone="accent">
          {printable(whyGated)}{" "}
          <Link to="/proposals" className="underline">
            Open the proposals
          </Link>
        </Notice>
      )}
    </>
  );
}

function SettingField({ setting }: { setting: Review["settings"][number] }): ReactNode {
  const name = `values.${setting.key}`;
  const value = setting.value ?? setting.default;
  return setting.type === "boolean" ? (
    <Checkbox name={name} label={printable(setting.label)} defaultChecked={value === true} />
  ) : (
    <TextArea
      name={name}
      label={labelOf(setting)}
      defaultValue={String(value ?? "")}
      rows={1}
      className={GROWING}
    />
  );
}

function SecretField({ secret }: { secret: Review["secrets"][number] }): ReactNode {
  const { key, sentTo, variable } = secret;
  const [source, setSource] = useState<string>(secret.source ?? "stored");
  const name = `secrets.${key}`;
  const isStored = secret.source === "stored";
  const where =
    sentTo.length > 0 ? `Sent only to ${sentTo.join(" and ")}.` : "Never sent anywhere.";
  return (
    <Fieldset name={`secret ${key}`} label={labelOf(secret)} hint={revealed(where)}>
      <div className="grid gap-3 rounded-xl border p-3 sm:grid-cols-[14rem_1fr]">
        <Choice
          name={`source.${key}`}
          label="Kept"
          value={source}
          onChange={({ target }) => setSource(target.value)}
        >
          <option value="stored">In Rove, encrypted</option>
          <option value="environment">In the environment</option>
          {secret.source && <option value="remove">Nowhere: remove it</option>}
        </Choice>
        {source === "stored" && (
          <Field
            name={name}
            label="Value"
            type="password"
            autoComplete="new-password"
            required={secret.source === "environment"}
            placeholder={isStored ? "Saved. Type to replace it." : undefined}
          />
        )}
        {source === "environment" && (
          <Field name={name} label="Variable" defaultValue={variable ?? "ROVE_PLUGIN_SECRET_"} />
        )}
      </div>
    </Fieldset>
  );
}

const LISTS = [
  ["users", "Users", "The ids of those who may talk to Rove, one on each line."],
  ["admins", "Approvers (optional)", "Those of the users who may approve requests."],
  ["destinations", "Destinations", "The ids of the rooms or queues where Rove may be reached."],
] as const;

function ChannelFields({ channel }: { channel: NonNullable<Review["channel"]> }): ReactNode {
  const { ingressUrl, access } = channel;
  return (
    <>
      <div className="space-y-1.5">
        <p className="font-medium">Address for the channel's events</p>
        <Secret label="Address for the channel's events" value={ingressUrl} />
      </div>
      <Field
        name="channelAccess.tenant"
        label="Tenant"
        hint="The id of your workspace or account in the other system."
        required={false}
        defaultValue={access?.tenant}
      />
      {LISTS.map(([list, label, hint]) => (
        <TextArea
          key={list}
          name={`channelAccess.${list}`}
          label={label}
          hint={hint}
          spellCheck={false}
          defaultValue={access?.[list].join("\n")}
          className={`${GROWING} max-h-60`}
        />
      ))}
    </>
  );
}
