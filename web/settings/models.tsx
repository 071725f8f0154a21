import { useMutation, useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { ModelProfile } from "../../core/models.ts";
import { api, queryClient } from "../app/api.ts";
import { modelsQuery } from "../app/queries.ts";
import { Button, buttonStyle } from "../ui/button.tsx";
import { Confirm, Modal } from "../ui/dialog.tsx";
import { Failure } from "../ui/form.tsx";
import { Badge, Notice } from "../ui/notice.tsx";
import { List, ListItem, Section } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Instructions } from "./instructions.tsx";
import { ModelForm } from "./model-form.tsx";

export function Models(): ReactNode {
  const models = useQuery(modelsQuery);
  return (
    <>
      <Loaded query={models}>{(profiles) => <Profiles profiles={profiles} />}</Loaded>
      <Instructions />
    </>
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
        description="Rove works with any endpoint that is compatible with OpenAI's chat API."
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
  return (
    <Section title="Models" description="Conversations use the default model." action={add}>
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
          <ModelForm {...editing} taken={taken} onSaved={() => setEditing(undefined)} />
        </Modal>
      )}
    </Section>
  );
}

function Profile({ profile, onEdit }: { profile: ModelProfile; onEdit: () => void }): ReactNode {
  const { name, model, baseUrl, hasKey, isDefault, source } = profile;

  async function change(route: "setDefaultModel" | "removeModel"): Promise<void> {
    await api.call(route, { params: { name } });
    await queryClient.invalidateQueries(modelsQuery);
  }

  const makeDefault = useMutation({ mutationFn: () => change("setDefaultModel") });
  return (
    <ListItem
      title={
        <>
          {name}
          {isDefault && <Badge tone="accent">Default</Badge>}
          {source === "environment" && <Badge tone="neutral">From OPENAI_* settings</Badge>}
        </>
      }
      detail={
        <>
          {model} · {baseUrl} · {hasKey ? "has a key" : "no key"}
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
            Its settings and key are deleted. Conversations stay.
          </Confirm>
        </>
      )}
    </ListItem>
  );
}
