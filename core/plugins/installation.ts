import { z } from "zod";
import { Category, type Manifest, Secret, Setting, Slug } from "./fields.ts";
import { MAX_COUNT } from "./limits.ts";
import { Format, Repo, Tag } from "./release.ts";

/** A manifest without its skills, which may come to many megabytes. */
export type Outline = Omit<Manifest, "skills">;

export const Digest = z.string().regex(/^[0-9a-f]{64}$/, "Expected a SHA-256 in lower-case hex");

/** Of a tenant, a user, a destination, a thread or an event on a signed channel. */
export const Identifier = z
  .string()
  .regex(
    /^[A-Za-z0-9][\w.:@/-]{0,199}$/,
    "Expected a letter or digit, then up to 199 letters, digits or any of . _ : @ / -",
  );

const Identifiers = z.array(Identifier).max(5000);

export const ChannelAccess = z
  .strictObject({
    tenant: Identifier,
    users: Identifiers.min(1, "Expected at least one"),
    admins: Identifiers.default([]),
    destinations: Identifiers.min(1, "Expected at least one"),
  })
  .refine(({ users, admins }) => admins.every((admin) => users.includes(admin)), {
    path: ["admins"],
    error: "Each must also be among the users",
  });
export type ChannelAccess = z.infer<typeof ChannelAccess>;

export const SecretChange = z.discriminatedUnion("source", [
  z.strictObject({
    source: z.literal("stored"),
    value: z
      .string()
      .trim()
      .max(16_000)
      .regex(/^[^\p{Cc}\p{Cs}\p{Zl}\p{Zp}]+$/u, "Expected a value on one line"),
  }),
  z.strictObject({
    source: z.literal("environment"),
    name: z
      .string()
      .regex(
        /^ROVE_PLUGIN_SECRET_[A-Z0-9_]{1,80}$/,
        "Expected ROVE_PLUGIN_SECRET_ and then capital letters, digits or underscores",
      ),
  }),
  z.strictObject({ source: z.literal("remove") }),
]);
export type SecretChange = z.infer<typeof SecretChange>;

export const SourceChange = z
  .strictObject({
    repo: Repo,
    approved: z.boolean(),
    token: z
      .string()
      .trim()
      .regex(/^[!-~]{1,2000}$/, "Expected a token: plain ASCII with no spaces")
      .optional(),
    clearToken: z.boolean().optional(),
  })
  .refine(({ token, clearToken }) => !(token && clearToken), "Give token or clearToken, not both");
export type SourceChange = z.infer<typeof SourceChange>;

export const Wanted = z.strictObject({ repo: Repo, tag: Tag, format: Format.default("rove") });
export type Wanted = z.infer<typeof Wanted>;

/** An installation as the caller last saw it. */
export const Seen = z.strictObject({ id: z.uuid(), revision: z.string().max(100) });
export type Seen = z.infer<typeof Seen>;

/** One version of an installation, as the caller last saw it. */
export const Choice = Seen.extend({ digest: Digest });
export type Choice = z.infer<typeof Choice>;

const Value = Setting.shape.default.unwrap();

export const ConfigurationChange = Choice.extend({
  values: z.record(Slug, Value),
  secrets: z.record(Slug, SecretChange).default({}),
  grants: z.array(z.string().max(160)).max(MAX_COUNT.capabilities),
  channelAccess: ChannelAccess.optional(),
});
export type ConfigurationChange = z.infer<typeof ConfigurationChange>;

export const PluginSource = z.object({
  repo: z.string(),
  approved: z.boolean(),
  hasToken: z.boolean(),
});
export type PluginSource = z.infer<typeof PluginSource>;

export const PluginVersion = z.object({
  digest: z.string(),
  version: z.string(),
  format: Format,
  tag: z.string(),
  commit: z.string(),
  assetId: z.number().nullable(),
  preparedAt: z.iso.datetime(),
  /** The last time, if ever. */
  activatedAt: z.iso.datetime().nullable(),
  isPruned: z.boolean(),
});
export type PluginVersion = z.infer<typeof PluginVersion>;

export const Installation = z.object({
  id: z.uuid(),
  revision: z.string(),
  repo: z.string(),
  pluginId: z.string(),
  name: z.string(),
  isSourceApproved: z.boolean(),
  activeDigest: z.string().nullable(),
  /** The version that was active before the present one. */
  rollbackDigest: z.string().nullable(),
  /** The active version's configuration has changed since it was activated. */
  hasPendingChanges: z.boolean(),
  /** The highest first. */
  versions: z.array(PluginVersion),
});
export type Installation = z.infer<typeof Installation>;

/** All that an admin should see before activating a version. */
export const Review = z.object({
  installation: Installation,
  version: PluginVersion,
  name: z.string(),
  description: z.string(),
  category: Category,
  checks: z.array(z.object({ check: z.string(), found: z.string() })),
  publisher: z.array(z.object({ label: z.string(), value: z.string() })),
  files: z.array(z.object({ path: z.string(), sha256: z.string() })),
  leftOut: z.array(z.object({ what: z.string(), why: z.string() })),
  /** Each piece's text is read on its own, by its index here. */
  contents: z.array(z.object({ kind: z.string(), name: z.string() })),
  /** From the active version. Null if there is none, or this is it. */
  differences: z
    .array(
      z.object({
        part: z.string(),
        name: z.string(),
        change: z.enum(["added", "removed", "changed"]),
        isPermission: z.boolean(),
        diff: z.string(),
      }),
    )
    .nullable(),
  permissions: z.array(
    z.object({ capability: z.string(), meaning: z.string(), isGranted: z.boolean() }),
  ),
  settings: z.array(Setting.extend({ value: Value.optional() })),
  secrets: z.array(
    Secret.extend({
      sentTo: z.array(z.string()),
      source: z.enum(["stored", "environment"]).nullable(),
      variable: z.string().nullable(),
    }),
  ),
  channel: z.object({ ingressUrl: z.string(), access: ChannelAccess.nullable() }).nullable(),
  /** What a person must still do before it can be activated, as sentences. */
  whyNotReady: z.array(z.string()),
  /** Why only its proposal may activate it. */
  whyGated: z.string().nullable(),
});
export type Review = z.infer<typeof Review>;

/** What one of a plugin's MCP servers is called in Rove. No plugin's id has a dot, so none can clash. */
export function serverNameOf(pluginId: string, serverId: string): string {
  return `${pluginId}.${serverId}`;
}
