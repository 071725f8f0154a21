import { useQuery } from "@tanstack/react-query";
import { useNavigate, useSearch } from "@tanstack/react-router";
import { Plug, Plus } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { type McpServer, McpSignInResult } from "../../core/mcp.ts";
import { Button } from "../ui/button.tsx";
import { Modal } from "../ui/dialog.tsx";
import { Notice, type Tone } from "../ui/notice.tsx";
import { Section } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { serversQuery } from "./queries.ts";
import { ServerCard } from "./server-card.tsx";
import { ServerForm } from "./server-form.tsx";

export function McpServers(): ReactNode {
  const servers = useQuery(serversQuery);
  const [editing, setEditing] = useState<{ server?: McpServer }>();
  const close = (): void => setEditing(undefined);
  const add = (
    <Button onClick={() => setEditing({})}>
      <Plus />
      Add server
    </Button>
  );
  return (
    <Section
      title="MCP servers"
      description="Their tools are offered in everyone's conversations. Each call needs an approval, unless a policy rule allows it."
      action={servers.data && add}
    >
      <Loaded query={servers}>
        {({ items, redirectUri }) => (
          <>
            <SignInResult servers={items} />
            {items.length === 0 && (
              <Empty icon={Plug} title="No servers yet">
                Add a server's address, or a program for Rove to start, to give the model your
                company's tools.
              </Empty>
            )}
            {items.map((server) => (
              <ServerCard
                key={server.id}
                server={server}
                home={new URL(redirectUri).origin}
                onEdit={() => setEditing({ server })}
              />
            ))}
            {editing && (
              <Modal
                title={editing.server ? `Edit ${editing.server.name}` : "Add an MCP server"}
                onClose={close}
              >
                <ServerForm server={editing.server} redirectUri={redirectUri} onSaved={close} />
              </Modal>
            )}
          </>
        )}
      </Loaded>
    </Section>
  );
}

/** How the sign-in went from which the browser has just come back. A reload does not say it again. */
function SignInResult({ servers }: { servers: McpServer[] }): ReactNode {
  const search = useSearch({ strict: false });
  const [{ signIn, server }] = useState(search);
  const navigate = useNavigate();
  useEffect(() => {
    if (signIn) void navigate({ to: "/settings/mcp", search: {}, replace: true });
  }, [signIn, navigate]);
  const { data: result } = McpSignInResult.safeParse(signIn);
  if (!result) return null;
  const name = servers.find(({ id }) => id === server)?.name ?? "the server";
  const notices: Record<McpSignInResult, [Tone, string]> = {
    done: ["good", `Rove is signed in to ${name}.`],
    denied: ["warn", `The sign-in to ${name} was declined.`],
    expired: ["warn", "That sign-in has expired or was already used. Start it again."],
    failed: ["bad", `The sign-in to ${name} failed.`],
  };
  const [tone, sentence] = notices[result];
  return <Notice tone={tone}>{sentence}</Notice>;
}
