import { useMutation } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { z } from "zod";
import { type PluginSource, SourceChange } from "../../core/plugins/installation.ts";
import { api } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { Confirm, Modal } from "../ui/dialog.tsx";
import { Field, Form, Refused } from "../ui/form.tsx";
import { None } from "../ui/none.tsx";
import { Badge } from "../ui/notice.tsx";
import { List, ListItem, Section } from "../ui/page.tsx";
import { changing } from "./queries.ts";

function setSource(body: SourceChange): Promise<unknown> {
  return changing(api.call("setPluginSource", { body }));
}

export function Sources({ sources }: { sources: PluginSource[] }): ReactNode {
  const [editing, setEditing] = useState<{ source?: PluginSource }>();
  const approve = (
    <Button onClick={() => setEditing({})}>
      <Plus />
      Approve a repository
    </Button>
  );
  return (
    <Section
      title="Repositories"
      description="Releases come only from the exact repositories that you approve."
      action={approve}
    >
      {sources.length === 0 ? (
        <None>No repository is approved yet.</None>
      ) : (
        <List>
          {sources.map((source) => (
            <Row key={source.repo} source={source} onEdit={() => setEditing({ source })} />
          ))}
        </List>
      )}
      {editing && <SourceForm source={editing.source} onClose={() => setEditing(undefined)} />}
    </Section>
  );
}

function Row({ source, onEdit }: { source: PluginSource; onEdit: () => void }): ReactNode {
  const { repo, approved, hasToken } = source;
  const edit = approved ? "Set token" : "Approve again";
  const title = (
    <>
      {repo}
      <Badge tone={approved ? "good" : "neutral"}>{approved ? "Approved" : "Revoked"}</Badge>
    </>
  );
  return (
    <ListItem title={title} detail={hasToken ? "Read with a saved token" : "Read without a token"}>
      <Button look="quiet" size="small" aria-label={`${edit}: ${repo}`} onClick={onEdit}>
        {edit}
      </Button>
      {hasToken && (
        <Confirm
          verb="Forget token"
          subject={`of ${repo}`}
          onConfirm={() => setSource({ repo, approved, clearToken: true })}
        >
          If the repository is private, no more releases can be prepared from it. Its plugins stay
          as they are.
        </Confirm>
      )}
      {approved && (
        <Confirm
          verb="Revoke"
          subject={repo}
          onConfirm={() => setSource({ repo, approved: false })}
        >
          Its plugins are deactivated at once, and their requests that wait for approval become
          void. Their versions and configuration are kept.
        </Confirm>
      )}
    </ListItem>
  );
}

const Typed = z
  .object({ repo: z.string(), token: z.string().trim() })
  .transform(({ repo, token }): unknown => ({ repo, approved: true, token: token || undefined }))
  .pipe(SourceChange);

function SourceForm({
  source,
  onClose,
}: {
  source?: PluginSource;
  onClose: () => void;
}): ReactNode {
  const save = useMutation({ mutationFn: setSource, onSuccess: onClose });
  const kept = source?.hasToken ? " Leave it empty to keep the saved one." : "";
  return (
    <Modal title={source?.approved ? "Set the token" : "Approve a repository"} onClose={onClose}>
      <Form schema={Typed} onSubmit={(body) => save.mutate(body)} error={save.error}>
        <Field
          name="repo"
          label="Repository"
          hint={!source && "As owner/name, or its address on GitHub."}
          defaultValue={source?.repo}
          readOnly={source !== undefined}
        />
        <Field
          name="token"
          label="Token"
          type="password"
          autoComplete="new-password"
          required={false}
          hint={`Needed for a private repository, with read access to its contents. It is never shown again.${kept}`}
        />
        <Refused />
        <Button type="submit" look="primary" busy={save.isPending} className="self-start">
          {source?.approved ? "Save" : "Approve"}
        </Button>
      </Form>
    </Modal>
  );
}
