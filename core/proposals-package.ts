/** What a proposal makes of a plugin's manifest, and of its pull request's text. */
import { type Manifest, skillsOf } from "./plugins/manifest.ts";
import type { Draft } from "./proposals.ts";
import { excerpt } from "./text.ts";

type Skill = Pick<Draft, "skillName" | "skillContent">;

export function isHigher(version: string, than: string): boolean {
  return version.localeCompare(than, "en", { numeric: true }) > 0;
}

export function nextVersion(version: string | undefined): string {
  return version?.replace(/\d+$/, (patch) => `${BigInt(patch) + 1n}`) ?? "1.0.0";
}

export function tagOf(version: string): string {
  return `v${version}`;
}

/** For a repository that has no manifest yet. */
export function firstManifest(repo: string): Manifest {
  const words = repo
    .split("/")[1]
    ?.slice(0, 80)
    .match(/[a-z][a-z0-9]*/g);
  const id = words?.join("-") ?? "skills";
  return {
    ...{ schemaVersion: 1, apiVersion: 1, id, name: id, version: "1.0.0", category: "agent" },
    ...{ description: "Skills from reviewed proposals.", instructions: "", skills: [] },
    ...{ operations: [], pages: [], servers: [], settings: [], secrets: [], capabilities: [] },
  };
}

/** What the manifest calls the skill, which need not be its name. */
export function labelIn(manifest: Manifest, skillName: string): string {
  return manifest.skills[indexOf(manifest, skillName)]?.name ?? skillName;
}

function indexOf(manifest: Manifest, skillName: string): number {
  return skillsOf(manifest).findIndex(({ name }) => name === skillName);
}

/** Adds the skill, or replaces the one of its name. Everything else stays. */
export function withSkill(manifest: Manifest, skill: Skill, version: string): Manifest {
  const index = indexOf(manifest, skill.skillName);
  const entry = { name: labelIn(manifest, skill.skillName), markdown: skill.skillContent };
  const skills = index < 0 ? [...manifest.skills, entry] : manifest.skills.with(index, entry);
  return { ...manifest, version, skills };
}

export function markdownIn(manifest: Manifest, skillName: string): string | undefined {
  return manifest.skills[indexOf(manifest, skillName)]?.markdown;
}

/** Line endings, a byte-order mark and blank lines at either end make no difference. */
export function holdsSkill(manifest: Manifest, { skillName, skillContent }: Skill): boolean {
  const plain = (text: string): string => text.replace(/\r\n?/g, "\n").trim();
  const held = markdownIn(manifest, skillName);
  return held !== undefined && plain(held) === plain(skillContent);
}

const MAX_TITLE_LENGTH = 250;

/** A zero-width space breaks up what GitHub would act on: a mention, an issue's number or address, and `[skip ci]`. */
function inert(text: string): string {
  return text.replace(/[@#]|:(?=\/\/)|\bgh-(?=\d)|\[(?=(skip|ci|no|actions)\b)/gi, "$&\u200b");
}

/** GitHub then shows it as it was typed, and draws no image. */
function literal(text: string): string {
  return inert(text.replace(/[\\`*_~<>[\]&|#$]/g, "\\$&"));
}

/** For the commit and the pull request, and so for the merge commit. None of these is Markdown. */
export function titleOf({ title }: Pick<Draft, "title">): string {
  return excerpt(inert(title), MAX_TITLE_LENGTH);
}

export function describePull({ summary, bullets, rationale, validation }: Draft): string {
  return [
    literal(summary),
    bullets.map((bullet) => `- ${literal(bullet)}`).join("\n"),
    `## Rationale\n\n${literal(rationale)}`,
    `## Validation\n\n${literal(validation)}`,
    "---\n\nDrafted with Rove. Rove activates it only if its last commit has been approved there.",
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** No draft can forge it, since `literal` escapes the bracket. GitHub does not show it. */
const COUNTS_MARK = " <!-- rove:cases -->";

/** The description with one line of counts at its end, in place of any earlier one. What people wrote stays. */
export function withCounts(description: string, counts: string): string {
  const rest = description.split("\n").filter((line) => !line.trimEnd().endsWith(COUNTS_MARK));
  return `${rest.join("\n").trimEnd()}\n\nRove ran ${counts}${COUNTS_MARK}`;
}
