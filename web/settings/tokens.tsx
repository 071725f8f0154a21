import { queryOptions, useMutation, useQuery } from "@tanstack/react-query";
import { KeyRound, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { accountRoutes, type Token } from "../../core/api/accounts.ts";
import { api, queryClient } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { Confirm, Modal } from "../ui/dialog.tsx";
import { Failure, Field, Form } from "../ui/form.tsx";
import { List, ListItem, Section } from "../ui/page.tsx";
import { ShownOnce } from "../ui/secret.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";

const tokensQuery = queryOptions({
  queryKey: ["tokens"],
  queryFn: async () => (await api.call("listTokens")).items,
});

export function Tokens(): ReactNode {
  const tokens = useQuery(tokensQuery);
  const [creating, setCreating] = useState(false);
  const create = (
    <Button onClick={() => setCreating(true)}>
      <Plus />
      New token
    </Button>
  );
  return (
    <Section
      title="API tokens"
      description="A token lets a script or a terminal act as you."
      action={create}
    >
      <Loaded query={tokens}>{(items) => <TokenList tokens={items} />}</Loaded>
      {creating && <NewToken onClose={() => setCreating(false)} />}
    </Section>
  );
}

function TokenList({ tokens }: { tokens: Token[] }): ReactNode {
  async function revoke(id: string): Promise<void> {
    await api.call("revokeToken", { params: { id } });
    await queryClient.invalidateQueries(tokensQuery);
  }

  if (tokens.length === 0) {
    return (
      <Empty icon={KeyRound} title="No tokens yet">
        <p>
          Create one for a script, or run <code>rove login</code> in a terminal.
        </p>
      </Empty>
    );
  }
  return (
    <List>
      {tokens.map(({ id, name, createdAt }) => (
        <ListItem
          key={id}
          title={name}
          detail={
            <>
              Created <Time at={createdAt} />
            </>
          }
        >
          <Confirm verb="Revoke" subject={name} onConfirm={() => revoke(id)}>
            Anything that uses this token loses access.
          </Confirm>
        </ListItem>
      ))}
    </List>
  );
}

function NewToken({ onClose }: { onClose: () => void }): ReactNode {
  const create = useMutation({
    mutationFn: (body: { name: string }) => api.call("createToken", { body }),
    onSuccess: () => void queryClient.invalidateQueries(tokensQuery),
  });
  return (
    <Modal title={create.data ? "Copy your token" : "New token"} onClose={onClose}>
      {create.data ? (
        <ShownOnce label="Token" value={create.data.token} onDone={onClose}>
          It is shown only now. Keep it as you would a password.
        </ShownOnce>
      ) : (
        <Form schema={accountRoutes.createToken.body} onSubmit={(body) => create.mutate(body)}>
          <Field name="name" label="Name" autoComplete="off" hint="Say what will use it." />
          <Failure error={create.error} />
          <Button type="submit" look="primary" className="self-start" busy={create.isPending}>
            Create token
          </Button>
        </Form>
      )}
    </Modal>
  );
}
