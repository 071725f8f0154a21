import { useQuery } from "@tanstack/react-query";
import { ExternalLink } from "lucide-react";
import { type ReactNode, useState } from "react";
import { z } from "zod";
import { api } from "../app/api.ts";
import { buttonStyle, CopyButton } from "../ui/button.tsx";
import { Fold } from "../ui/fold.tsx";
import { Field } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { Segments } from "../ui/segments.tsx";
import { Loaded } from "../ui/states.tsx";
import { Step } from "../ui/step.tsx";
import type { SlackView } from "./queries.ts";

const MODES = { socket: "Socket Mode", http: "HTTP" };
type Mode = keyof typeof MODES;

const ABOUT: Record<Mode, string> = {
  socket: "Rove connects out to Slack, so it needs no public address.",
  http: "Slack sends signed requests to Rove, so Rove needs a public HTTPS address.",
};

const SECRETS = {
  botToken: {
    label: "Bot token",
    hint: "Under Install App, install it to your workspace and copy the Bot User OAuth Token. It starts with xoxb-.",
  },
  appToken: {
    label: "App-level token",
    hint: "Under Basic Information, App-Level Tokens, generate one with the scope connections:write. It starts with xapp-.",
  },
  signingSecret: {
    label: "Signing secret",
    hint: "Under Basic Information, App Credentials. Once it is saved here, open Event Subscriptions in Slack and press Retry beside the request URL.",
  },
};

export function Connection({ view: { workspace, saved } }: { view: SlackView }): ReactNode {
  const savedMode = workspace && !saved.appToken ? "http" : "socket";
  const [mode, setMode] = useState<Mode>(savedMode);
  const secrets = ["botToken", mode === "socket" ? "appToken" : "signingSecret"] as const;
  return (
    <>
      <Step
        title={workspace ? "The app" : "Create the app"}
        text="The manifest gives Slack the app's name, permissions and events."
      >
        <div className="max-w-72">
          <Segments
            name="mode"
            label="Connection"
            options={MODES}
            value={mode}
            onChange={setMode}
          />
        </div>
        <p className="text-muted">{ABOUT[mode]}</p>
        {workspace && mode !== savedMode && (
          <Notice tone="accent">
            Paste this manifest over the old one too, under App Manifest in Slack.
          </Notice>
        )}
        <Manifest mode={mode} isCreated={workspace !== null} />
      </Step>
      <Step
        title={workspace ? "Tokens" : "Enter its tokens"}
        text="They are on the app's pages in Slack. Rove stores them encrypted and never shows them."
      >
        {secrets.map((name) => (
          <Field
            key={name}
            name={name}
            {...SECRETS[name]}
            type="password"
            autoComplete="new-password"
            required={!saved[name]}
            placeholder={saved[name] ? "Saved. Leave empty to keep it" : ""}
          />
        ))}
      </Step>
    </>
  );
}

const WithRequestUrl = z.object({
  settings: z.object({ event_subscriptions: z.object({ request_url: z.string() }) }),
});

const PRIVATE_HOST =
  /^[^.]+$|\.(?:localhost|local|internal|lan)$|^(?:10|127|192\.168|172\.(?:1[6-9]|2\d|3[01]))(?:\.\d+)+$/;

function Manifest({ mode, isCreated }: { mode: Mode; isCreated: boolean }): ReactNode {
  const query = useQuery({
    queryKey: ["slack", "manifest", mode],
    queryFn: () => api.call("getSlackManifest", { query: { mode } }),
  });
  return (
    <Loaded query={query}>
      {({ manifest, createUrl }) => {
        const text = JSON.stringify(manifest, null, 2);
        const events = WithRequestUrl.safeParse(manifest).data?.settings.event_subscriptions;
        const url = URL.parse(events?.request_url ?? "");
        return (
          <>
            {url && (url.protocol !== "https:" || PRIVATE_HOST.test(url.hostname)) && (
              <Notice tone="warn">
                Slack cannot reach {url.origin}. Set ROVE_URL to a public HTTPS address, or use
                Socket Mode.
              </Notice>
            )}
            {!isCreated && (
              <a href={createUrl} target="_blank" rel="noreferrer" className={buttonStyle()}>
                Create the app in Slack
                <ExternalLink />
              </a>
            )}
            <Fold label={isCreated ? "Manifest" : "Or copy the manifest"}>
              <CopyButton text={text} look="plain" />
              <pre className="whitespace-pre-wrap">{text}</pre>
            </Fold>
          </>
        );
      }}
    </Loaded>
  );
}
