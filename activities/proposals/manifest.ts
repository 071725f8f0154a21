import { Refusal } from "../../core/errors.ts";
import {
  MANIFEST_FILE,
  type Manifest,
  parseManifest,
  serializeManifest,
} from "../../core/plugins/manifest.ts";
import { FailedCheck } from "../../core/plugins/release.ts";
import { type Draft, shortCommit } from "../../core/proposals.ts";
import {
  firstManifest,
  holdsSkill,
  isHigher,
  nextVersion,
  tagOf,
  withSkill,
} from "../../core/proposals-package.ts";
import { parseSkill } from "../../core/skills/parse.ts";
import { reserveVersion } from "../../db/proposals/gate.ts";
import { whyRefused } from "../addresses.ts";
import { unlessMissing } from "../github/client.ts";
import { inRepo, readFile } from "../github/git.ts";
import { refuseUnusable } from "../plugins/interpreter.ts";
import type { Basics } from "../services.ts";
import { refuseSecrets } from "./approvals.ts";
import type { Look, Remote } from "./step.ts";

const MAX_VERSIONS_TRIED = 20;

function parse(basics: Basics, file: Uint8Array | string): Manifest {
  return parseManifest(file, { mayUseHttp: (url) => !whyRefused(url, basics) });
}

/** Fails the check `manifest`, saying which file is meant. */
export async function requireValid(
  basics: Basics,
  which: string,
  file: Uint8Array | string,
): Promise<Manifest> {
  try {
    const manifest = parse(basics, file);
    await refuseUnusable(manifest);
    return manifest;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new FailedCheck("manifest", `${which} is not valid. ${error.message}`);
  }
}

/** All that can be known without GitHub. */
export async function checkDraft(basics: Basics, draft: Draft): Promise<void> {
  const { skillName, skillContent, packageVersion, pluginPackage } = draft;
  await refuseSecrets(basics, draft);
  // Trimmed too, as a manifest holds it.
  for (const text of [skillContent, skillContent.trim()]) {
    const { name } = parseSkill(text, "skillContent", skillName);
    if (name !== skillName)
      throw new Refusal(
        400,
        `skillContent: Its frontmatter names it ${name}, and not ${skillName}.`,
      );
  }
  if (!pluginPackage) return;
  const manifest = await requireValid(basics, "pluginPackage", JSON.stringify(pluginPackage));
  if (packageVersion && manifest.version !== packageVersion)
    throw new Refusal(
      400,
      `pluginPackage: Its version must equal packageVersion, ${packageVersion}.`,
    );
  if (!holdsSkill(manifest, draft))
    throw new Refusal(
      400,
      `pluginPackage: Its skills must include one named ${skillName}, whose markdown is skillContent.`,
    );
}

export async function readManifest(
  look: Look,
  { github, repo }: Remote,
  commit: string,
): Promise<Manifest | undefined> {
  const file = await readFile(github, repo, commit, MANIFEST_FILE);
  return file && requireValid(look, `${MANIFEST_FILE} at ${shortCommit(commit)}`, file);
}

/** Puts a commit's version behind the gate, whatever else is wrong with it. What is not valid cannot be installed. */
export async function reserveVersionAt(look: Look, remote: Remote, commit: string): Promise<void> {
  const manifest = await readManifest(look, remote, commit).catch((error: unknown) => {
    if (!(error instanceof FailedCheck) || error.check === "blob") throw error;
  });
  if (manifest) await reserveVersion(look.db, look.row, manifest);
}

export function whyNotHigher(present: Manifest | undefined, version: string): string | undefined {
  if (!present || isHigher(version, present.version)) return undefined;
  return `Version ${version} is not higher than the repository's, ${present.version}.`;
}

export async function whyTaken(
  { github, repo }: Remote,
  present: Manifest | undefined,
  version: string,
): Promise<string | undefined> {
  const tooLow = whyNotHigher(present, version);
  if (tooLow) return tooLow;
  const ref = `tags/${tagOf(version)}`;
  const tag = await unlessMissing(github.rest.git.getRef({ ...inRepo(repo), ref }));
  return tag && `${repo} already has the tag ${tagOf(version)}.`;
}

async function chooseVersion(remote: Remote, present: Manifest | undefined): Promise<string> {
  let version = nextVersion(present?.version);
  for (let tried = 1; tried < MAX_VERSIONS_TRIED; tried++) {
    if (!(await whyTaken(remote, present, version))) break;
    version = nextVersion(version);
  }
  return version;
}

/** The manifest that a commit on top of `base` should hold. With `mayRaise`, a version that is taken gives way. */
export async function buildManifest(
  look: Look,
  remote: Remote,
  base: string,
  { mayRaise = false } = {},
): Promise<{ manifest: Manifest; text: string }> {
  const { draft, repo } = look.row;
  const present = await readManifest(look, remote, base);
  const supplied =
    draft.pluginPackage &&
    (await requireValid(look, "The supplied package", JSON.stringify(draft.pluginPackage)));
  let version = supplied?.version ?? draft.packageVersion;
  if (!version || (mayRaise && (await whyTaken(remote, present, version))))
    version = await chooseVersion(remote, present);
  const taken = await whyTaken(remote, present, version);
  if (taken) throw new FailedCheck("version", `${taken} Revise the proposal's version.`);
  const text = serializeManifest(
    supplied ?? withSkill(present ?? firstManifest(repo), draft, version),
  );
  return { manifest: await requireValid(look, `${MANIFEST_FILE} with this skill`, text), text };
}
