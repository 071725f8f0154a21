import type { Manifest } from "./fields.ts";
import type { Installation, Outline, PluginVersion, Review } from "./installation.ts";
import type { Format, Release } from "./release.ts";
import type { SettingValues } from "./settings.ts";

/** What granting a capability lets a plugin do. */
export function meaningOf({ servers, channel }: Outline, capability: string): string {
  const server = servers.find(({ id }) => capability === `mcp:${id}`);
  if (server) return `Offer the tools of the MCP server at ${server.url}, and send calls there.`;
  if (capability === "channel:ingress")
    return "Take signed messages and decisions from the people on its channel.";
  if (capability === "channel:delivery")
    return `Send replies and requests for approval to ${channel?.outgoing.url}.`;
  return "Run its own code, with no network, files or secrets.";
}

export type Piece = { kind: string; name: string; text: string };

type Released = Pick<Release, "references" | "provenance"> & { manifest: Manifest };

function json(value: unknown): string {
  return JSON.stringify(value, null, 2);
}

/** Every text in a release, for an admin to read. */
export function piecesOf({ manifest, references, provenance }: Released): Piece[] {
  const { instructions, skills, execution, operations, pages, channel } = manifest;
  const filesOf = new Map(references.map(({ skill, files }) => [skill, files]));
  const piece = (kind: string, name: string, text: string): Piece => ({ kind, name, text });
  return [
    instructions ? piece("Instructions", "Added to every conversation", instructions) : [],
    skills.flatMap(({ name, markdown }) => [
      piece("Skill", name, markdown),
      ...(filesOf.get(name) ?? []).map(({ path, text }) =>
        piece("Reference", `${name}/${path}`, text),
      ),
    ]),
    execution ? piece("Code", "Run by its operations", execution.source) : [],
    operations.map(({ id, name, description, surfaces, inputSchema }) =>
      piece(
        "Operation",
        name,
        `${description}\n\nTool: ${manifest.id}/${id}\nOffered as: ${surfaces.join(", ")}\nArguments: ${json(inputSchema)}`,
      ),
    ),
    pages.map(({ title, content, actions }) =>
      piece(
        "Page",
        title,
        actions.length ? `${content}\n\nActions: ${actions.join(", ")}` : content,
      ),
    ),
    channel ? piece("Channel", "How messages are signed and mapped", json(channel)) : [],
    provenance.licenses.map(({ path, text }) => piece("Licence", path, text)),
  ].flat();
}

export const FORMAT_NAMES: Record<Format, string> = {
  rove: "Rove plugin",
  "claude-code": "Claude Code plugin",
  cursor: "Cursor plugin",
  "codex-skill": "Codex skills",
};

export const PART_NAMES: Record<string, string> = {
  capability: "Permission",
  server: "MCP server",
  channel: "Channel",
  secret: "Secret",
  code: "Code",
  operation: "Operation",
  instructions: "Instructions",
  skill: "Skill",
  page: "Page",
  setting: "Setting",
  about: "About",
};

export function findVersion(
  { versions }: Installation,
  digest: string | null | undefined,
): PluginVersion | undefined {
  return versions.find((version) => version.digest === digest);
}

/** The version that an admin has most likely come about. */
export function lastPrepared({ versions }: Installation): PluginVersion | undefined {
  const kept = versions.filter(({ isPruned }) => !isPruned);
  return kept.sort((a, b) => (a.preparedAt < b.preparedAt ? 1 : -1))[0];
}

/** What to send so that configuring, which replaces both, leaves them as they are. */
export function savedIn(review: Review): { values: SettingValues; grants: string[] } {
  return {
    values: Object.fromEntries(
      review.settings.flatMap(({ key, value }) => (value === undefined ? [] : [[key, value]])),
    ),
    grants: review.permissions.filter((each) => each.isGranted).map((each) => each.capability),
  };
}
