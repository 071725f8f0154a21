import { z } from "zod";
import {
  Choice,
  ConfigurationChange,
  Digest,
  Installation,
  PluginSource,
  Review,
  Seen,
  SourceChange,
  Wanted,
} from "../plugins/installation.ts";
import { ById, Empty, type Routes } from "./route.ts";

const Plugins = z.object({ sources: z.array(PluginSource), installations: z.array(Installation) });
const Piece = z.object({ kind: z.string(), name: z.string(), text: z.string() });
const ByDigest = ById.extend({ digest: Digest });

export const pluginRoutes = {
  listPlugins: {
    method: "GET",
    path: "/api/plugins",
    summary: "List the plugin sources and installations",
    access: "admin",
    response: Plugins,
  },
  reviewPlugin: {
    method: "GET",
    path: "/api/plugins/:id/versions/:digest",
    summary: "Review a version: its evidence, permissions, changes and configuration",
    access: "admin",
    params: ByDigest,
    response: Review,
  },
  listPluginContents: {
    method: "GET",
    path: "/api/plugins/:id/versions/:digest/contents",
    summary: "Read every text in a version",
    access: "admin",
    params: ByDigest,
    response: z.object({ items: z.array(Piece) }),
  },
  getPluginText: {
    method: "GET",
    path: "/api/plugins/:id/versions/:digest/contents/:index",
    summary: "Read one piece of a version's contents",
    access: "admin",
    params: ByDigest.extend({ index: z.coerce.number<number>().int().min(0) }),
    response: Piece,
  },
  setPluginSource: {
    method: "POST",
    path: "/api/plugins/sources",
    summary: "Approve a repository, or revoke it and deactivate its plugins",
    access: "admin",
    body: SourceChange,
    response: Plugins,
  },
  preparePlugin: {
    method: "POST",
    path: "/api/plugins/install",
    summary: "Verify and store a release; nothing of it runs",
    access: "admin",
    body: Wanted,
    response: Choice,
  },
  configurePlugin: {
    method: "POST",
    path: "/api/plugins/configure",
    summary: "Set the values, secrets, grants and channel access for the next activation",
    access: "admin",
    body: ConfigurationChange,
    response: Seen,
  },
  activatePlugin: {
    method: "POST",
    path: "/api/plugins/activate",
    summary: "Activate a version, or roll back to an older one",
    access: "admin",
    body: Choice,
    response: Seen,
  },
  deactivatePlugin: {
    method: "POST",
    path: "/api/plugins/deactivate",
    summary: "Withdraw all that a plugin brings",
    access: "admin",
    body: Seen,
    response: Seen,
  },
  prunePlugin: {
    method: "POST",
    path: "/api/plugins/prune",
    summary: "Drop the contents of a version that was never active",
    access: "admin",
    body: Choice,
    response: Seen,
  },
  removePlugin: {
    method: "POST",
    path: "/api/plugins/remove",
    summary: "Uninstall a plugin and erase its secrets",
    access: "admin",
    body: Seen,
    response: Empty,
  },
} as const satisfies Routes;
