import { useMutation } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import type { McpHealth, McpServer } from "../../core/mcp.ts";
import { printable } from "../../core/text.ts";
import { api } from "../app/api.ts";
import { joinWords } from "../policy/rule-fields.ts";
import { Button, buttonStyle, Spinner } from "../ui/button.tsx";
import { Confirm } from "../ui/dialog.tsx";
import { Failure } from "../ui/form.tsx";
import { Badge, Notice, type Tone } from "../ui/notice.tsx";
import { Switch } from "../ui/switch.tsx";
import { Time } from "../ui/time.tsx";
import { refreshServers, showServer } from "./queries.ts";
import { Tools } from "./tools.tsx";

const STATES: Record<McpHealth["status"] | "disabled", [Tone, string]> = {
  checking: ["neutral", "Checking"],
  ok: ["good", "Connected"],
  down: ["bad", "Unavailable"],
  "needs-sign-in": ["warn", "Needs sign-in"],
  disabled: ["neutral", "Disabled"],
};

type Props = {
  server: McpServer;
  /** The origin to which a sign-in comes back. */
  home: string;
  onEdit: () => void;
};

export function ServerCard({ server, home, onEdit }: Props): ReactNode {
  const { id, name, enabled, url, command, args, signedIn, hasToken, health, plugin } = server;
  const params = { id };
  const change = useMutation({
    mutationFn: (action: "check" | "enable" | "disable") =>
      action === "check"
        ? api.call("checkMcpServer", { params })
        : api.call("switchMcpServer", { params, body: { enabled: action === "enable" } }),
    onSuccess: showServer,
  });
  const doing = change.isPending ? change.variables : undefined;
  const isOn = doing ? doing !== "disable" : enabled;
  const state = !isOn ? "disabled" : doing ? "checking" : health.status;
  const [tone, label] = STATES[state];
  const facts = [url ? "Remote" : "Local", hasToken && "has a token", signedIn && "signed in"];

  return (
    <article aria-label={name} className="wrap-anywhere rounded-xl border bg-card">
      <div className="space-y-3 p-4">
        <div className="flex items-start gap-4">
          <div className="min-w-0 flex-1">
            <div className="flex flex-wrap items-center gap-2">
              <h3 className="font-semibold">{name}</h3>
              <span role="status" className="flex">
                <Badge tone={tone}>
                  {state === "checking" && <Spinner className="size-3" />}
                  {label}
                </Badge>
              </span>
              {plugin && <Badge tone="accent">Plugin {plugin.name}</Badge>}
            </div>
            <p className="mt-1 line-clamp-3 font-mono text-[13px] text-muted">
              {printable(url ?? joinWords([command ?? "", ...args]))}
            </p>
          </div>
          {!plugin && (
            <Switch
              aria-label={`Enable ${name}`}
              on={isOn}
              onClick={() => change.mutate(isOn ? "disable" : "enable")}
            />
          )}
        </div>
        {enabled && <Cause server={server} home={home} />}
        <Failure error={change.error} />
        <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-1">
          <p className="text-[13px] text-muted">
            {facts.filter(Boolean).join(" · ")}
            {health.checkedAt && (
              <>
                {" · checked "}
                <Time at={health.checkedAt} />
              </>
            )}
          </p>
          <div className="-mx-2.5 flex flex-wrap gap-1">
            {enabled && (
              <Button
                look="quiet"
                size="small"
                aria-label={`Check now: ${name}`}
                busy={doing === "check"}
                onClick={() => change.mutate("check")}
              >
                Check now
              </Button>
            )}
            {plugin ? (
              <Link
                to="/settings/plugins"
                search={{ id: plugin.id }}
                className={buttonStyle("quiet", "small")}
              >
                Open its plugin
              </Link>
            ) : (
              <Button look="quiet" size="small" aria-label={`Edit ${name}`} onClick={onEdit}>
                Edit
              </Button>
            )}
            {signedIn && (
              <Confirm
                verb="Sign out"
                subject={`of ${name}`}
                onConfirm={() => api.call("signOutOfMcpServer", { params }).then(showServer)}
              >
                Nobody can use its tools until an admin signs in again. Requests that wait for
                approval become void.
              </Confirm>
            )}
            {!plugin && (
              <Confirm
                verb="Remove"
                subject={name}
                onConfirm={() => api.call("removeMcpServer", { params }).then(refreshServers)}
              >
                Its settings and secrets are deleted{command && ", and so is its working folder"}.
                Requests that wait for approval become void.
              </Confirm>
            )}
          </div>
        </div>
      </div>
      <Tools server={server} />
    </article>
  );
}

/** What is wrong, and the way to sign in where that would mend it. */
function Cause({ server: { id, url, hasToken, health }, home }: Omit<Props, "onEdit">): ReactNode {
  const signIn = useMutation({
    mutationFn: () => api.call("beginMcpSignIn", { params: { id } }),
    onSuccess(answer) {
      // The provider chose this address, and a `javascript:` one would run as the admin.
      if (/^https?:/i.test(answer.url)) location.assign(answer.url);
    },
  });
  const { status, message } = health;
  if (!message && status !== "needs-sign-in") return null;
  const [sentence, ...output] = printable(message).split("\n");
  // On loopback Rove has several names, and a browser's cookie holds for only one.
  const start =
    home !== location.origin ? (
      <a href={`${home}/settings/mcp`} className={buttonStyle("primary", "small")}>
        Sign in from {new URL(home).host}
      </a>
    ) : (
      <Button look="primary" size="small" busy={signIn.isPending} onClick={() => signIn.mutate()}>
        Sign in
      </Button>
    );
  const action = url && !hasToken && status !== "down" && start;
  return (
    <>
      <Notice tone={status === "down" ? "bad" : "warn"} action={action}>
        {sentence || "This server asks for a sign-in."}
        {action && " Everyone's calls will use the account that you sign in with."}
      </Notice>
      {output.length > 0 && (
        <pre className="whitespace-pre-wrap rounded-lg border bg-well px-3 py-2.5 text-[12.5px]/5">
          {output.join("\n").trim()}
        </pre>
      )}
      <Failure error={signIn.error} />
    </>
  );
}
