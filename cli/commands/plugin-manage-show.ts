import type { Installation, Review } from "../../core/plugins/installation.ts";
import { FORMAT_NAMES, findVersion, PART_NAMES } from "../../core/plugins/review.ts";
import { revealed } from "../../core/text.ts";
import { connect } from "../connect.ts";
import type { Json } from "../options.ts";
import { type Style, stdout } from "../terminal/screen.ts";
import { type Row, table } from "../terminal/table.ts";
import { paragraph } from "../terminal/wrap.ts";
import { fetchReview } from "./plugin-manage-find.ts";

const DIFF_STYLES: Record<string, Style> = { "+": "green", "-": "red", "@": "dim" };

export async function sources({ json }: Json): Promise<void> {
  const { sources } = await (await connect()).call("listPlugins");
  if (json) return stdout.json({ items: sources });
  if (sources.length === 0)
    return stdout.line("No repository is approved. Use `rove plugin approve OWNER/NAME`.");
  const rows = sources.map(
    ({ repo, approved, hasToken }): Row => [
      approved ? [] : "dim",
      [repo, approved ? "approved" : "revoked", hasToken ? "saved" : "none"],
    ],
  );
  table(stdout, [["dim", ["Repository", "State", "Token"]], ...rows]);
}

function rowOf(plugin: Installation): Row {
  const active = findVersion(plugin, plugin.activeDigest);
  const inactive = plugin.isSourceApproved ? "no" : "no (revoked)";
  const state = active?.version.concat(plugin.hasPendingChanges ? " (changes not applied)" : "");
  const versions = plugin.versions.map((each) => each.version + (each.isPruned ? " (pruned)" : ""));
  return [
    active ? [] : "dim",
    [plugin.pluginId, plugin.repo, state ?? inactive, versions.join(", ")],
  ];
}

export async function list({ json }: Json): Promise<void> {
  const { installations } = await (await connect()).call("listPlugins");
  if (json) return stdout.json({ items: installations });
  if (installations.length === 0)
    return stdout.line("There are no plugins. Use `rove plugin approve`, then `prepare`.");
  const heads = ["Plugin", "Repository", "Active", "Versions"];
  table(stdout, [["dim", heads], ...installations.map(rowOf)]);
}

/** Every line of a release's text gets a margin, so that none can pass for Rove's own words. */
function quote(text: string, styleOf: (line: string) => Style = () => []): void {
  for (const line of text.split(/\r?\n/))
    stdout.line(["dim", "  │ "], [styleOf(line), revealed(line)]);
}

function section(title: string, items: string[]): void {
  if (items.length === 0) return;
  stdout.line();
  stdout.line(["bold", title]);
  for (const item of items) stdout.line(`  ${revealed(item).replaceAll("\n", " ")}`);
}

function printDifferences({ differences, installation }: Review): void {
  if (!differences) return;
  stdout.line();
  stdout.line([
    "bold",
    `Changes from ${findVersion(installation, installation.activeDigest)?.version}`,
  ]);
  for (const { part, name, change, isPermission, diff } of differences) {
    const words = [PART_NAMES[part], name.replaceAll("\n", " "), change].filter(Boolean);
    stdout.line([isPermission ? "yellow" : [], `  ${revealed(words.join(" "))}`]);
    if (diff) quote(diff, (line) => DIFF_STYLES[line.charAt(0)] ?? []);
  }
}

function printConfiguration({ permissions, settings, secrets, channel }: Review): void {
  section(
    "Permissions",
    permissions.map(
      (each) =>
        `${each.capability} (${each.isGranted ? "granted" : "not granted"}): ${each.meaning}`,
    ),
  );
  section(
    "Settings",
    settings.map(({ key, label, value, default: fallback }) => {
      const unset = fallback === undefined ? "not set" : `${JSON.stringify(fallback)} by default`;
      return `${key} (${label}): ${value === undefined ? unset : JSON.stringify(value)}`;
    }),
  );
  section(
    "Secrets",
    secrets.map(({ key, label, source, variable, sentTo }) => {
      const where = sentTo.length > 0 ? `; sent only to ${sentTo.join(" and ")}` : "";
      return `${key} (${label}): ${variable ? `from ${variable}` : (source ?? "not set")}${where}`;
    }),
  );
  if (!channel) return;
  const access = Object.entries(channel.access ?? {});
  section("Channel", [
    `Events go to ${channel.ingressUrl}`,
    ...access.map(([name, ids]) => `${name}: ${[ids].flat().join(", ") || "none"}`),
  ]);
}

/** What comes next for this version. */
export function printStanding({ installation, version, whyNotReady, whyGated }: Review): void {
  const named = `${installation.pluginId} ${version.version}`;
  const isActive = version.digest === installation.activeDigest;
  section(`Before activating, with \`rove plugin configure ${named}\``, whyNotReady);
  if (whyNotReady.length > 0 && !whyGated) return;
  stdout.line();
  if (whyGated) paragraph(stdout, "yellow", whyGated);
  else if (isActive && !installation.hasPendingChanges) stdout.line("This version is active.");
  else
    stdout.line(
      `${isActive ? "Apply the changes" : "Ready. Use it"} with \`rove plugin activate ${named}\`.`,
    );
}

export function printReview(review: Review): void {
  const { installation, version, name, description, checks, publisher, leftOut, contents } = review;
  stdout.line(
    ["bold", revealed(`${name} ${version.version}`).replaceAll("\n", " ")],
    ["dim", `  ${FORMAT_NAMES[version.format]} from ${installation.repo}, tag ${version.tag}`],
  );
  if (description) quote(description);
  section(
    "Verified",
    checks.map(({ found }) => found),
  );
  section(
    "Its publisher says",
    publisher.map(({ label, value }) => `${label}: ${value}`),
  );
  section(
    "Contents",
    contents.map((piece) => `${piece.kind}: ${piece.name}`),
  );
  section(
    "Left out",
    leftOut.map(({ what, why }) => `${what}: ${why}`),
  );
  printDifferences(review);
  printConfiguration(review);
  printStanding(review);
}

export async function review(
  name: string,
  version: string | undefined,
  { json, contents }: Json & { contents?: boolean },
): Promise<void> {
  const server = await connect();
  const found = await fetchReview(server, name, version);
  const params = { id: found.installation.id, digest: found.version.digest };
  const pieces = contents ? (await server.call("listPluginContents", { params })).items : undefined;
  if (json) return stdout.json({ ...found, contents: pieces ?? found.contents });
  printReview(found);
  for (const piece of pieces ?? []) {
    section(piece.kind, [piece.name]);
    quote(piece.text);
  }
}
