import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import type { ModelProfile } from "../../core/models.ts";
import { api } from "../app/api.ts";
import { modelsQuery } from "../app/queries.ts";
import { Button } from "../ui/button.tsx";
import { Failure } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { Section } from "../ui/page.tsx";
import { Saved } from "../ui/saved.tsx";
import { Loaded } from "../ui/states.tsx";
import { factsOf } from "./model-fields.ts";
import { refreshModels } from "./model-queries.ts";

export function OwnModel(): ReactNode {
  const profiles = useQuery(modelsQuery);
  return (
    <Section
      title="My default model"
      description="Your new conversations start with it. Earlier ones keep the model that they have."
    >
      <div className="max-w-xl space-y-4">
        <Loaded query={profiles}>
          {({ items, mine }) => <Picker profiles={items} mine={mine} />}
        </Loaded>
      </div>
    </Section>
  );
}

function Picker({ profiles, mine }: { profiles: ModelProfile[]; mine: string | null }): ReactNode {
  const [picked, setPicked] = useState<string | null>();
  const save = useMutation({
    mutationFn: (model: string | null) => api.call("setOwnModel", { body: { model } }),
    onSettled: refreshModels,
  });
  const company = profiles.find(({ isDefault }) => isDefault);
  const options = [
    {
      model: null,
      title: "Follow the company's default",
      detail: company ? `Now ${company.name}` : "There is none at the moment",
    },
    ...profiles.map((profile) => ({
      model: profile.name,
      title: profile.name,
      detail: [profile.model, ...factsOf(profile)].join(" · "),
    })),
  ];
  const shown = picked === undefined ? mine : picked;
  const exists = (name: string | null): boolean => options.some(({ model }) => model === name);

  if (profiles.length === 0 && mine === null)
    return <Notice tone="neutral">No model is connected yet.</Notice>;
  return (
    <>
      {!exists(mine) && (
        <Notice tone="warn">
          Your default, <strong className="font-semibold">{mine}</strong>, has been removed. Pick
          another: Rove will not choose for you.
        </Notice>
      )}
      {mine === null && !company && (
        <Notice tone="warn">The company has no default model, so pick one of your own.</Notice>
      )}
      <div role="radiogroup" aria-label="Model" className="divide-y rounded-xl border bg-card">
        {options.map(({ model, title, detail }) => (
          <label key={model ?? ""} className="flex cursor-pointer gap-3 px-4 py-3">
            <input
              type="radio"
              name="model"
              checked={model === shown}
              onChange={() => setPicked(model)}
              className="mt-0.5 size-4 shrink-0 accent-accent"
            />
            <span className="wrap-anywhere min-w-0 font-medium">
              {title}
              <span className="mt-0.5 block font-normal text-[13px] text-muted">{detail}</span>
            </span>
          </label>
        ))}
      </div>
      <Failure error={save.error} />
      <div className="flex items-center gap-3">
        <Button busy={save.isPending} disabled={!exists(shown)} onClick={() => save.mutate(shown)}>
          Save default
        </Button>
        <Saved when={save.isSuccess && shown === mine && exists(mine)} />
      </div>
    </>
  );
}
