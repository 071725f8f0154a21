import { stat } from "node:fs/promises";
import { join } from "node:path";
// biome-ignore lint/style/noRestrictedImports: with no server to ask, this runs the server's own checks.
import { refuseUnusable } from "../../activities/plugins/interpreter.ts";
import { Refusal } from "../../core/errors.ts";
import { MAX_MANIFEST_BYTES } from "../../core/plugins/limits.ts";
import {
  MANIFEST_FILE,
  type Manifest,
  parseManifest,
  skillsOf,
} from "../../core/plugins/manifest.ts";
import { whyInsecure } from "../../core/settings.ts";
import { plural } from "../../core/text.ts";
import { CommandError } from "../errors.ts";
import { readStart } from "../files.ts";
import { done, stdout } from "../terminal/screen.ts";

const MAX_LISTED = 20;

function report(manifest: Manifest): void {
  const { name, id, version, category, instructions, channel } = manifest;
  const keys = (list: { key: string; required: boolean }[]): string[] =>
    list.map(({ key, required }) => (required ? `${key} (required)` : key));
  const rows = {
    Skills: skillsOf(manifest).map((skill) => skill.name),
    Instructions: instructions ? [plural(instructions.length, "character")] : [],
    Servers: manifest.servers.map((server) => `${server.id} (${server.url})`),
    Operations: manifest.operations.map((each) => `${each.id} (${each.surfaces.join(", ")})`),
    Pages: manifest.pages.map(({ title }) => title),
    Channel: channel ? [`replies go to ${channel.outgoing.url}`] : [],
    Settings: keys(manifest.settings),
    Secrets: keys(manifest.secrets),
    Permissions: manifest.capabilities,
  };
  done(`${name} (${id} ${version}) is a valid ${category} plugin.`);
  for (const [label, items] of Object.entries(rows)) {
    const more = items.length > MAX_LISTED ? ` and ${items.length - MAX_LISTED} more` : "";
    if (items.length > 0)
      stdout.line(["dim", `  ${label.padEnd(14)}`], items.slice(0, MAX_LISTED).join(", ") + more);
  }
  const { Skills, Instructions, Servers, Operations, Pages, Channel } = rows;
  if ([Skills, Instructions, Servers, Operations, Pages, Channel].flat().length === 0)
    stdout.line(["yellow", "It brings nothing yet, so it cannot be activated."]);
}

export async function check(path: string): Promise<void> {
  const isFolder = (await stat(path).catch(() => undefined))?.isDirectory();
  const file = isFolder ? join(path, MANIFEST_FILE) : path;
  const bytes = await readStart(file, MAX_MANIFEST_BYTES + 1);
  const ROVE_ALLOWED_PRIVATE_HOSTS =
    process.env.ROVE_ALLOWED_PRIVATE_HOSTS?.toLowerCase().match(/[^\s,]+/g) ?? [];
  try {
    const manifest = parseManifest(bytes, {
      mayUseHttp: (url) => !whyInsecure(url, { ROVE_ALLOWED_PRIVATE_HOSTS }),
    });
    await refuseUnusable(manifest);
    report(manifest);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const { message } = error;
    const named = message.startsWith(MANIFEST_FILE);
    throw new CommandError(
      named ? file + message.slice(MANIFEST_FILE.length) : `${file}: ${message}`,
    );
  }
}
