import { z } from "zod";
import { McpName, type McpServer, McpSettings } from "../../core/mcp.ts";

/** One row of the form. A secret that is `saved` keeps its value while none is typed. */
export type Variable = {
  key: number;
  name: string;
  value: string;
  secret: boolean;
  saved?: string;
};

/** What the form holds. */
export type Draft = {
  kind: "remote" | "local";
  url: string;
  access: "oauth" | "token";
  token: string;
  clientId: string;
  clientSecret: string;
  command: string;
  /** One on each line. */
  args: string;
  variables: Variable[];
};

export function draftOf(server: McpServer | undefined): Draft {
  const variables = [
    ...(server?.envNames ?? []).map((name) => ({ name, value: "", secret: true, saved: name })),
    ...Object.entries(server?.plainEnv ?? {}).map(([name, value]) => ({
      name,
      value,
      secret: false,
    })),
  ];
  return {
    kind: server?.command ? "local" : "remote",
    url: server?.url ?? "",
    access: server?.hasToken ? "token" : "oauth",
    token: "",
    clientId: server?.clientId ?? "",
    clientSecret: "",
    command: server?.command ?? "",
    args: server?.args.join("\n") ?? "",
    variables: variables.map((variable, key) => ({ ...variable, key })),
  };
}

/** Saved secrets never follow a server to another address or command. */
export function keepsSecrets(draft: Draft, server: McpServer | undefined): boolean {
  return draft.kind === "remote"
    ? draft.url.trim() === server?.url
    : draft.command.trim() === server?.command &&
        argsOf(draft, server).join("\0") === server.args.join("\0");
}

/** Untouched, they stay as they are, even those that are empty or have several lines. */
function argsOf({ args }: Draft, server: McpServer | undefined): string[] {
  if (args === server?.args.join("\n")) return server.args;
  return args
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}

function filledVariables({ variables }: Draft): Variable[] {
  return variables
    .map((each) => ({ ...each, name: each.name.trim() }))
    .filter(({ name, value }) => name || value);
}

function whyBadVariables(draft: Draft, server: McpServer | undefined): string | undefined {
  const variables = filledVariables(draft);
  const faults = variables.map(({ name, value, secret, saved }, index) => {
    if (!McpSettings.shape.plainEnv.safeParse({ [name]: "" }).success)
      return "A name has letters, digits and underscores, such as API_KEY";
    if (variables.findIndex((other) => other.name === name) < index)
      return `${name} is there twice`;
    const isKept = secret && saved === name && keepsSecrets(draft, server);
    return !value && !isKept && (secret || saved) ? `Enter the value of ${name}` : undefined;
  });
  return faults.find(Boolean);
}

function settingsOf(draft: Draft, server: McpServer | undefined): McpSettings {
  const { kind, url, access, token, clientId, clientSecret, command } = draft;
  if (kind === "remote" && access === "token")
    return { url, token: token || undefined, clientId: "", clientSecret: "" };
  if (kind === "remote")
    return { url, token: "", clientId, clientSecret: clientSecret || undefined };
  const variables = filledVariables(draft);
  return {
    command,
    args: argsOf(draft, server),
    env: Object.fromEntries(
      variables.filter(({ secret }) => secret).map(({ name, value }) => [name, value || null]),
    ),
    plainEnv: Object.fromEntries(
      variables.filter(({ secret }) => !secret).map(({ name, value }) => [name, value]),
    ),
  };
}

/** Checks the draft, with the name that the form gives. */
export function schemaOf(
  draft: Draft,
  server: McpServer | undefined,
): z.ZodType<McpSettings & { name: string }> {
  return z.preprocess(
    (values: { name?: string }, context) => {
      const message = draft.kind === "local" && whyBadVariables(draft, server);
      if (message) context.addIssue({ code: "custom", path: ["env"], message });
      return { name: server?.name ?? values.name, ...settingsOf(draft, server) };
    },
    McpSettings.extend({ name: McpName }),
  );
}
