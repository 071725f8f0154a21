import { canonicalJson } from "../../../core/json.ts";
import { parseManifest } from "../../../core/plugins/manifest.ts";
import { FailedCheck, type LeftOut, type Release } from "../../../core/plugins/release.ts";
import type { ReferenceFile } from "../../../core/skills/skill.ts";
import { plural } from "../../../core/text.ts";
import { inRepo, sha256, type TreeEntry } from "../../github/git.ts";
import { readIdentity, readPublisher } from "./about.ts";
import { type ForeignFormat, type Layout, readLayout } from "./layout.ts";
import { listLeftovers } from "./leftovers.ts";
import { importRules } from "./rules.ts";
import { importServers } from "./servers.ts";
import { importSkills } from "./skills.ts";
import { checking, foldersOf, openSource, type Reader, type Source } from "./source.ts";

type Foreign = {
  format: ForeignFormat;
  repo: string;
  tag: string;
  tree: TreeEntry[];
  read: Reader;
  mayUseHttp(url: string): boolean;
};

const LICENSE =
  /^((un)?licen[cs]e|notices?|copying|third[_-]party[_-]notices)([_-][\w.-]+|\.(md|txt|rst))?$/i;
const MAX_LISTED = 2000;

async function readLicenses(source: Source, { base }: Layout): Promise<ReferenceFile[]> {
  const licenses: ReferenceFile[] = [];
  for (const file of source.entries) {
    const [folder = ""] = foldersOf(file.path);
    if (["", base].includes(folder) && LICENSE.test(file.path.slice(folder.length)))
      await source.use(file, (text) => licenses.push({ path: file.path, text }));
  }
  return licenses;
}

function shorten(leftOut: LeftOut[]): LeftOut[] {
  if (leftOut.length <= MAX_LISTED) return leftOut;
  const what = plural(leftOut.length - MAX_LISTED, "more thing");
  return [...leftOut.slice(0, MAX_LISTED), { what, why: "They are too many to list." }];
}

function nothingUsable({ format, file }: Layout, leftOut: LeftOut[]): FailedCheck {
  const problem =
    format === "codex-skill"
      ? "This release has no usable SKILL.md at its root or in a folder under .agents/skills."
      : `The plugin of ${file} has no skill, rule or remote MCP server that Rove can use.`;
  const reasons = leftOut
    .slice(0, 5)
    .map(({ what, why }) => (why.startsWith(what) ? why : `${what}: ${why}`));
  return new FailedCheck("contents", [problem, ...reasons].join(" "));
}

/** Makes an agent plugin of another tool's. It only reads, and the same files always give the same digest. */
export async function importPlugin({
  format,
  repo,
  tag,
  tree,
  read,
  mayUseHttp,
}: Foreign): Promise<
  Pick<Release, "digest" | "manifest" | "references" | "leftOut" | "provenance">
> {
  const source = openSource(tree, read);
  const layout = await readLayout(source, format);
  const repoName = inRepo(repo).repo;
  // Skills come last, because one at the root takes as references all that the others leave.
  const connections = await importServers(source, layout, mayUseHttp);
  const instructions = await importRules(source, layout);
  const licenses = await readLicenses(source, layout);
  const { skills, references } = await importSkills(source, layout, repoName);
  listLeftovers(source, layout);
  if (skills.length + connections.servers.length + instructions.length === 0)
    throw nothingUsable(layout, source.leftOut);

  const soleSkill = skills.length === 1 ? skills.map(({ name }) => name) : [];
  const json = JSON.stringify({
    ...{ schemaVersion: 1, apiVersion: 1, category: "agent", skills, instructions, ...connections },
    ...readIdentity(source, layout, tag, [...soleSkill, repoName]),
  });
  const manifest = checking("manifest", () => parseManifest(json, { mayUseHttp }));
  const files = source.hashes();
  return {
    digest: sha256(canonicalJson({ format, files, manifest: JSON.parse(json) })),
    ...{ manifest, references, leftOut: shorten(source.leftOut) },
    provenance: { files, publisher: readPublisher(layout), licenses },
  };
}
