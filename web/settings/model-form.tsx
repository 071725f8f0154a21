import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import {
  baseUrlOf,
  endpointOf,
  MODEL_KINDS,
  type ModelInput,
  ModelKind,
  type ModelProfile,
  PastedUrl,
} from "../../core/models.ts";
import { api } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { Checkbox, Field, Fieldset, Form, Refused } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { ModelFields } from "./model-fields.ts";
import { ModelOptionFields } from "./model-options.tsx";
import { refreshModels } from "./model-queries.ts";

const SPOKEN_BY: Record<ModelKind, string> = {
  openai: "OpenAI, Azure, OpenRouter, Gemini, Groq, Mistral, DeepSeek, vLLM, llama.cpp and others.",
  ollama: "Ollama on a machine of yours, or Ollama Cloud.",
  anthropic: "Anthropic's Messages API.",
};

type Props = {
  /** The profile to edit; absent for a new one. */
  profile?: ModelProfile;
  /** Saving under one of these names would silently replace that profile. */
  taken: string[];
  onSaved?: () => void;
};

export function ModelForm({ profile, taken, onSaved }: Props): ReactNode {
  const [kind, setKind] = useState(profile?.kind ?? "openai");
  // The address decides who reads the conversations, so its example is never filled in.
  const [baseUrl, setBaseUrl] = useState(profile?.baseUrl ?? "");
  const [model, setModel] = useState(profile?.model ?? "");
  const [dropKey, setDropKey] = useState(false);
  const keyIsSaved = Boolean(profile?.hasKey) && !dropKey;
  const address = PastedUrl.safeParse(baseUrl).data;
  const moved = !address || baseUrlOf(kind, address) !== profile?.baseUrl;
  const sameModel = !moved && kind === profile?.kind && model.trim() === profile.model;

  const test = useMutation({ mutationFn: (body: ModelInput) => api.call("testModel", { body }) });
  const save = useMutation({
    mutationFn: (body: ModelInput) => api.call("saveModel", { body }),
    onSuccess: async () => {
      await refreshModels();
      onSaved?.();
    },
  });

  const schema = ModelFields.refine(({ name }) => profile || !taken.includes(name), {
    path: ["name"],
    error: "Another model has this name",
  });

  function submit({ apiKey, ...rest }: ModelInput, action: string): void {
    const body = keyIsSaved && !apiKey ? rest : { ...rest, apiKey: apiKey ?? "" };
    save.reset();
    test.reset();
    (action === "test" ? test : save).mutate(body);
  }

  return (
    <Form schema={schema} onSubmit={submit} onChange={test.reset} error={save.error ?? test.error}>
      <Fieldset name="protocol" label="Protocol" hint={SPOKEN_BY[kind]}>
        <div className="flex flex-wrap gap-2">
          {ModelKind.options.map((option) => (
            <label
              key={option}
              className="flex h-9.5 flex-auto cursor-pointer items-center gap-2 whitespace-nowrap rounded-lg border border-edge px-3 has-checked:border-accent has-checked:bg-accent-soft max-sm:first:w-full"
            >
              <input
                type="radio"
                name="kind"
                value={option}
                checked={option === kind}
                onChange={() => setKind(option)}
                className="size-4 accent-accent"
              />
              {MODEL_KINDS[option].label}
            </label>
          ))}
        </div>
      </Fieldset>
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
          value={model}
          onChange={(event) => setModel(event.target.value)}
          hint="The provider's name for it."
        />
      </div>
      <Field
        name="baseUrl"
        label="Address"
        type="url"
        value={baseUrl}
        onChange={(event) => setBaseUrl(event.target.value)}
        hint={
          address ? (
            <>
              Rove will call{" "}
              <code className="wrap-anywhere text-ink">{endpointOf(kind, address)}</code>
            </>
          ) : (
            <>
              For example, <code>{MODEL_KINDS[kind].example}</code>
            </>
          )
        }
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
      <ModelOptionFields
        kind={kind}
        saved={profile}
        reported={sameModel ? profile?.reported : undefined}
      />
      {test.data && <Notice tone={test.data.ok ? "good" : "bad"}>{test.data.message}</Notice>}
      <Refused />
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
