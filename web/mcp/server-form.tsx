import { useMutation } from "@tanstack/react-query";
import { type ChangeEvent, type ComponentProps, type ReactNode, useState } from "react";
import type { McpServer, McpSettings } from "../../core/mcp.ts";
import { api } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { Fold } from "../ui/fold.tsx";
import { Field, Form, Refused, TextArea } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { Secret } from "../ui/secret.tsx";
import { Segments } from "../ui/segments.tsx";
import { refreshServers } from "./queries.ts";
import { type Draft, draftOf, keepsSecrets, schemaOf } from "./server-fields.ts";
import { Variables } from "./variables.tsx";

const KINDS = { remote: "Remote address", local: "Local program" };
const ACCESS = { oauth: "OAuth or none", token: "Token" };
const HIDDEN = { type: "password", autoComplete: "new-password" };

type TextKey = "url" | "token" | "clientId" | "clientSecret" | "command" | "args";
type Bound = Pick<ComponentProps<"input">, "autoCapitalize"> & {
  name: string;
  value: string;
  onChange: (event: ChangeEvent<{ value: string }>) => void;
};
type Props = { server: McpServer | undefined; redirectUri: string; onSaved: () => void };

export function ServerForm({ server, redirectUri, onSaved }: Props): ReactNode {
  const [draft, setDraft] = useState(() => draftOf(server));
  const change = (changes: Partial<Draft>): void => setDraft({ ...draft, ...changes });
  const bind = (name: TextKey): Bound => ({
    name,
    value: draft[name],
    autoCapitalize: "off",
    onChange: ({ target }) => change({ [name]: target.value }),
  });
  const save = useMutation({
    async mutationFn({ name, ...body }: McpSettings & { name: string }) {
      await (server
        ? api.call("changeMcpServer", { params: { id: server.id }, body })
        : api.call("addMcpServer", { body: { name, ...body } }));
      await refreshServers();
    },
    onSuccess: onSaved,
  });
  const keeps = keepsSecrets(draft, server);
  const hintFor = (isSaved = false, isKept = keeps): string => {
    if (!isSaved) return "Stored encrypted, and never shown again.";
    return isKept
      ? "One is saved. Leave this empty to keep it."
      : "Enter it again: the saved one does not follow this change.";
  };

  const remote = (
    <>
      <Field
        label="Address"
        placeholder="https://mcp.example.com/mcp"
        inputMode="url"
        {...bind("url")}
      />
      <Segments
        name="access"
        label="Access"
        options={ACCESS}
        value={draft.access}
        onChange={(access) => change({ access })}
      />
      {draft.access === "token" ? (
        <Field
          label="Bearer token"
          hint={hintFor(server?.hasToken)}
          required={!(keeps && server?.hasToken)}
          {...HIDDEN}
          {...bind("token")}
        />
      ) : (
        <>
          <p className="text-[13px] text-muted">
            If the server asks for a sign-in, you get a button for it after saving.
          </p>
          <Fold label="Use an OAuth client that you registered">
            <p>
              Only for a provider at which Rove cannot register itself. Give it this redirect URI:
            </p>
            <div className="space-y-4 pr-0.5 pb-0.5 text-ink">
              <Secret label="Redirect URI" value={redirectUri} />
              <Field label="Client ID" required={false} autoComplete="off" {...bind("clientId")} />
              <Field
                label="Client secret"
                hint={hintFor(
                  server?.hasClientSecret,
                  keeps && draft.clientId === server?.clientId,
                )}
                required={false}
                {...HIDDEN}
                {...bind("clientSecret")}
              />
            </div>
          </Fold>
        </>
      )}
    </>
  );
  const local = (
    <>
      <Notice tone="warn">
        The program runs on Rove's server, outside the sandbox. Add only one that you trust.
      </Notice>
      <Field label="Program" placeholder="npx" className="font-mono" {...bind("command")} />
      <TextArea
        label="Arguments"
        hint="One on each line, without quotes."
        rows={3}
        placeholder={"-y\n@modelcontextprotocol/server-filesystem\n/srv/docs"}
        spellCheck={false}
        className="font-mono"
        {...bind("args")}
      />
      <Variables
        variables={draft.variables}
        keeps={keeps}
        onChange={(variables) => change({ variables })}
      />
    </>
  );

  return (
    <Form
      schema={schemaOf(draft, server)}
      error={save.error}
      onSubmit={(values) => save.mutate(values)}
    >
      {!server && (
        <Field
          name="name"
          label="Name"
          placeholder="github"
          autoComplete="off"
          hint="Rules and approvals call its tools NAME/TOOL, so it cannot be changed later."
        />
      )}
      <Segments
        name="kind"
        label="Kind"
        options={KINDS}
        value={draft.kind}
        onChange={(kind) => change({ kind })}
      />
      {draft.kind === "remote" ? remote : local}
      {server && (
        <p className="text-[13px] text-muted">A change makes its waiting requests void.</p>
      )}
      <Refused />
      <Button type="submit" look="primary" className="self-start" busy={save.isPending}>
        {save.isPending ? "Connecting…" : "Save and connect"}
      </Button>
    </Form>
  );
}
