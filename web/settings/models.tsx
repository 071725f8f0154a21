import { useMutation, useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { MODEL_KINDS, type ModelProfile } from "../../core/models.ts";
import { api } from "../app/api.ts";
import { modelsQuery } from "../app/queries.ts";
import { Button, buttonStyle } from "../ui/button.tsx";
import { Confirm, Modal } from "../ui/dialog.tsx";
import { Failure } from "../ui/form.tsx";
import { Badge, Notice } from "../ui/notice.tsx";
import { List, ListItem, Section } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { factsOf } from "./model-fields.ts";
import { ModelForm } from "./model-form.tsx";
import { refreshModels } from "./model-queries.ts";

export function Models(): ReactNode {
  const models = useQuery(modelsQuery);
  if (models.data) return <Profiles profiles={models.data.items} />;
  return (
    <Section title="Models">
      <Loaded query={models}>{() => null}</Loaded>
    </Section>
  );
}

function Profiles({ profiles }: { profiles: ModelProfile[] }): ReactNode {
  const [editing, setEditing] = useState<{ profile?: ModelProfile }>();
  const [beganEmpty] = useState(profiles.length === 0);
  const taken = profiles.filter(({ source }) => source === "saved").map(({ name }) => name);

  if (profiles.length === 0) {
    return (
      <Section
        title="Connect a model"
        description="Conversations go to the address that you enter. The first model becomes the company's default."
      >
        <div className="rounded-xl border bg-card p-5">
          <ModelForm taken={taken} />
        </div>
      </Section>
    );
  }
  const add = (
    <Button onClick={() => setEditing({})}>
      <Plus />
      Add model
    </Button>
  );
  const start = (
    <Link to="/" className={buttonStyle("primary", "small")}>
      Start a conversation
    </Link>
  );
  const description = (
    <>
      New conversations get the company's default, unless a person has{" "}
      <Link to="/settings/account" className="link">
        picked their own
      </Link>
      .
    </>
  );
  return (
    <Section title="Models" description={description} action={add}>
      {!profiles.some(({ isDefault }) => isDefault) && (
        <Notice tone="warn">
          The company has no default model. Until you make one the default, everyone has to pick a
          model for themselves.
        </Notice>
      )}
      {beganEmpty && (
        <Notice tone="good" action={start}>
          Your model is saved.
        </Notice>
      )}
      <List>
        {profiles.map((profile) => (
          <Profile key={profile.name} profile={profile} onEdit={() => setEditing({ profile })} />
        ))}
      </List>
      {editing && (
        <Modal
          title={editing.profile ? `Edit ${editing.profile.name}` : "Add a model"}
          onClose={() => setEditing(undefined)}
        >
          {taken.length === 0 && (
            <p className="mb-4 text-muted">
              Once a model is saved, the one from the OPENAI_* settings no longer applies, and its
              conversations will ask for another.
            </p>
          )}
          <ModelForm {...editing} taken={taken} onSaved={() => setEditing(undefined)} />
        </Modal>
      )}
    </Section>
  );
}

function Profile({ profile, onEdit }: { profile: ModelProfile; onEdit: () => void }): ReactNode {
  const { name, kind, model, baseUrl, hasKey, isDefault, source } = profile;

  async function change(route: "setDefaultModel" | "removeModel"): Promise<void> {
    await api.call(route, { params: { name } });
    await refreshModels();
  }

  const makeDefault = useMutation({ mutationFn: () => change("setDefaultModel") });
  return (
    <ListItem
      title={
        <>
          {name}
          {isDefault && <Badge tone="accent">Company default</Badge>}
          {source === "environment" && <Badge tone="neutral">From OPENAI_* settings</Badge>}
        </>
      }
      detail={
        <>
          {MODEL_KINDS[kind].label} · {model} · {baseUrl} · {hasKey ? "has a key" : "no key"}
          <div className="mt-2 flex flex-wrap gap-1.5">
            {factsOf(profile).map((fact) => (
              <span key={fact} className="rounded-md border px-1.5 text-xs/5">
                {fact}
              </span>
            ))}
          </div>
          <Failure error={makeDefault.error} />
        </>
      }
    >
      {source === "saved" && (
        <>
          {!isDefault && (
            <Button
              look="quiet"
              size="small"
              aria-label={`Make default: ${name}`}
              busy={makeDefault.isPending}
              onClick={() => makeDefault.mutate()}
            >
              Make default
            </Button>
          )}
          <Button look="quiet" size="small" aria-label={`Edit ${name}`} onClick={onEdit}>
            Edit
          </Button>
          <Confirm verb="Remove" subject={name} onConfirm={() => change("removeModel")}>
            Its settings and key are deleted. Conversations that use it stay, and will ask for
            another model.
            {isDefault && " The company will have no default until you pick one."}
          </Confirm>
        </>
      )}
    </ListItem>
  );
}
