import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { baseUrlOf, ModelInput, type ModelProfile } from "../../core/models.ts";
import { api, queryClient } from "../app/api.ts";
import { modelsQuery } from "../app/queries.ts";
import { Button } from "../ui/button.tsx";
import { Checkbox, Failure, Field, Form } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";

type Props = {
  /** The profile to edit; absent for a new one. */
  profile?: ModelProfile;
  /** Saving under one of these names would silently replace that profile. */
  taken: string[];
  onSaved?: () => void;
};

export function ModelForm({ profile, taken, onSaved }: Props): ReactNode {
  const [baseUrl, setBaseUrl] = useState(profile?.baseUrl ?? "https://api.openai.com/v1");
  const [dropKey, setDropKey] = useState(false);
  const keyIsSaved = Boolean(profile?.hasKey) && !dropKey;
  const moved = !URL.canParse(baseUrl) || baseUrlOf("openai", baseUrl) !== profile?.baseUrl;

  const test = useMutation({ mutationFn: (body: ModelInput) => api.call("testModel", { body }) });
  const save = useMutation({
    mutationFn: (body: ModelInput) => api.call("saveModel", { body }),
    onSuccess: async () => {
      await queryClient.invalidateQueries(modelsQuery);
      onSaved?.();
    },
  });

  const schema = ModelInput.refine(({ name }) => profile || !taken.includes(name), {
    path: ["name"],
    error: "Another model has this name",
  });

  function submit({ apiKey, ...rest }: ModelInput, action: string): void {
    const body = keyIsSaved && !apiKey ? rest : { ...rest, apiKey: apiKey ?? "" };
    save.reset();
    (action === "test" ? test : save).mutate(body);
  }

  return (
    <Form schema={schema} onSubmit={submit} onChange={test.reset}>
      <input type="hidden" name="kind" value={profile?.kind ?? "openai"} />
      <div className="grid gap-4 sm:grid-cols-2">
        <Field
          name="name"
          label="Name"
          autoComplete="off"
          defaultValue={profile?.name}
          readOnly={Boolean(profile)}
          hint="What people see in Rove."
        />
        <Field
          name="model"
          label="Model ID"
          autoComplete="off"
          defaultValue={profile?.model}
          hint="The provider's name for it."
        />
      </div>
      <Field
        name="baseUrl"
        label="Address"
        type="url"
        value={baseUrl}
        onChange={(event) => setBaseUrl(event.target.value)}
      />
      {!dropKey && (
        <Field
          name="apiKey"
          label="API key"
          type="password"
          autoComplete="new-password"
          required={keyIsSaved && moved}
          placeholder={keyIsSaved && !moved ? "Leave empty to keep the saved key" : ""}
          hint={
            keyIsSaved && moved
              ? "The address has changed, so enter the key again. A saved key goes only to the address that it was entered for."
              : "Stored encrypted and never shown. It must be entered again when the address changes."
          }
        />
      )}
      {profile?.hasKey && (
        <Checkbox
          label="Use no key"
          checked={dropKey}
          onChange={(event) => setDropKey(event.target.checked)}
        />
      )}
      {test.data && <Notice tone={test.data.ok ? "good" : "bad"}>{test.data.message}</Notice>}
      <Failure error={save.error ?? test.error} />
      <div className="flex gap-2">
        <Button type="submit" value="save" look="primary" busy={save.isPending}>
          Save model
        </Button>
        <Button type="submit" value="test" busy={test.isPending}>
          Test connection
        </Button>
      </div>
    </Form>
  );
}
