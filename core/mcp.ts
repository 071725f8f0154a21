import { z } from "zod";
import type { Next } from "./jobs.ts";
import type { JsonObject } from "./json.ts";
import type { Actor } from "./people.ts";

/** Policy rules name a tool as `server/tool`, with `*` for any text. */
export const McpName = z
  .string()
  .trim()
  .regex(/^[^\p{C}/*]{1,64}$/u, "Expected 1 to 64 characters on one line, without / or *");

const Text = z
  .string()
  .max(16_000)
  .regex(/^[^\0\p{Cs}]*$/u, "Holds a NUL byte or half a character");
const Credential = z
  .string()
  .trim()
  .max(16_000)
  .regex(/^[ -~]*$/, "Expected plain ASCII on one line");
const Variable = z.string().regex(/^[A-Za-z_]\w{0,127}$/, "Expected a variable's name");

/**
 * Either `url` or `command`, each with the fields that follow it. In a change, what is left out stays
 * as it is, except that no secret follows a changed address, command or arguments. "" removes one.
 */
export const McpSettings = z.strictObject({
  url: Text.trim()
    .pipe(z.url({ protocol: /^https?$/, error: "Expected an http or https address" }))
    .optional(),
  /** A bearer token. Without one, a server that asks for it gets an OAuth sign-in. */
  token: Credential.optional(),
  /** For an OAuth provider at which Rove cannot register itself. */
  clientId: Credential.optional(),
  clientSecret: Credential.optional(),

  command: Text.trim().min(1).optional(),
  args: z.array(Text).max(100).optional(),
  /** Secret variables. When given it is the whole set, in which null keeps the saved value. */
  env: z.record(Variable, Text.nullable()).optional(),
  plainEnv: z.record(Variable, Text).optional(),
});
export type McpSettings = z.infer<typeof McpSettings>;

export const McpHealth = z.object({
  status: z.enum(["checking", "ok", "down", "needs-sign-in"]),
  /** The cause, which may end with several lines of a program's output. Mostly "" when all is well. */
  message: z.string(),
  checkedAt: z.iso.datetime().nullable(),
});
export type McpHealth = z.infer<typeof McpHealth>;

export const McpTool = z.object({
  /** The server's own name for it. Rules and approvals put the server's name and a slash first. */
  name: z.string(),
  description: z.string(),
  enabled: z.boolean(),
  /** What the server claims. It never skips an approval. */
  readOnlyHint: z.boolean(),
  /** Why it cannot be used. Such a tool is never enabled, and its name may repeat another's. */
  problem: z.string().nullable(),
});
export type McpTool = z.infer<typeof McpTool>;

/** A key in `url` or `args` reads as `[secret]`. Sent back unchanged, they keep it. */
export const McpServer = z.object({
  id: z.uuid(),
  name: z.string(),
  enabled: z.boolean(),
  url: z.string().nullable(),
  hasToken: z.boolean(),
  clientId: z.string().nullable(),
  hasClientSecret: z.boolean(),
  signedIn: z.boolean(),
  command: z.string().nullable(),
  args: z.array(z.string()),
  /** The names of the secret variables. */
  envNames: z.array(z.string()),
  plainEnv: z.record(z.string(), z.string()),
  health: McpHealth,
  tools: z.array(McpTool),
  /** The installation that it came with. Only its tools and its sign-in can be changed then. */
  plugin: z.object({ id: z.string(), name: z.string() }).nullable(),
});
export type McpServer = z.infer<typeof McpServer>;

/** A sign-in ends at `/settings/mcp?signIn=…`. Unless it is `expired`, `&server=ID` follows. */
export const McpSignInResult = z.enum(["done", "denied", "expired", "failed"]);
export type McpSignInResult = z.infer<typeof McpSignInResult>;

export type HttpTarget = { url: string; token: string; clientId: string; clientSecret: string };
export type StdioTarget = {
  command: string;
  args: string[];
  env: Record<string, string>;
  plainEnv: Record<string, string>;
};
export type McpTarget = HttpTarget | StdioTarget;

/** How to reach a server, secrets included. Any change to it gives a new `revision`. */
export type McpConnection = { id: string; revision: string; target: McpTarget };

/** A tool as it is stored. `digest` covers all that the server said of it. */
export type ListedTool = Omit<McpTool, "enabled"> & {
  digest: string;
  inputSchema: JsonObject;
  outputSchema?: JsonObject;
};

/** What a server said when it asked for a sign-in. */
export type Challenge = { resourceMetadataUrl?: string; scope?: string };

export type Findings =
  | { status: "ok"; tools: ListedTool[] }
  | { status: "down"; message: string; isAddressRefused: boolean }
  | { status: "needs-sign-in"; message: string; challenge: Challenge };

export type McpActivities = {
  /** Checks the server's health and lists its tools, if that is due. */
  checkMcpServer(serverId: string): Promise<Next>;
};

/** What an OAuth provider sends back with the browser. */
export type SignInAnswer = { state?: string; code?: string; iss?: string; error?: string };

/** What the API is given for talking to MCP servers. */
export type McpAdapter = {
  /** Lists the tools of a connection that need not be saved, and stores nothing. */
  discover(connection: McpConnection): Promise<Findings>;
  /** Lists an enabled server's tools, and stores them with its health. */
  check(serverId: string): Promise<void>;
  /** Ends this process's connections that a committed change has outdated. Others notice by themselves. */
  closeOutdated(): Promise<void>;
  removeFolder(serverId: string): Promise<void>;
  /** Gives the address for the admin's browser. */
  beginSignIn(by: Actor, serverId: string, redirectUri: string): Promise<string>;
  finishSignIn(
    by: Actor,
    answer: SignInAnswer,
  ): Promise<{ result: McpSignInResult; serverId?: string }>;
};

export function toolNameOf(server: string, tool: string): string {
  return `${server}/${tool}`;
}
