import { z } from "zod";
import { describeIssues, Refusal } from "../../core/errors.ts";
import { MAX_MANIFEST_BYTES } from "../../core/plugins/limits.ts";
import { MANIFEST_FILE, parseManifest } from "../../core/plugins/manifest.ts";
import { FailedCheck, type Format, type Release, Repo, Tag } from "../../core/plugins/release.ts";
import { overLimit, plural } from "../../core/text.ts";
import { whyRefused } from "../addresses.ts";
import { dataOf, type GitHub, openGitHub, unlessMissing } from "../github/client.ts";
import { inRepo, readBlob, readFile, readTree, resolveTag, sha256 } from "../github/git.ts";
import type { Basics } from "../services.ts";
import { importPlugin } from "./import/index.ts";
import { checking } from "./import/source.ts";
import { downloadAsset } from "./release-asset.ts";

type Rules = Pick<Basics, "settings" | "ownPorts">;
type Published = Awaited<ReturnType<GitHub["rest"]["repos"]["getReleaseByTag"]>>["data"];
type Place = Pick<Release, "repo" | "tag" | "commit">;
type Contents = Omit<Release, keyof Place | "format" | "releaseId">;

async function findPublished(github: GitHub, repo: string, tag: string): Promise<Published> {
  const release = await unlessMissing(github.rest.repos.getReleaseByTag({ ...inRepo(repo), tag }));
  // GitHub gives the same 404 for a repository that it hides, and that has another remedy.
  if (!release) await dataOf(github.rest.repos.get(inRepo(repo)));
  if (!release || release.draft || release.tag_name !== tag) {
    const problem = `${repo} has no published release ${tag}. A draft, or a tag alone, is not enough.`;
    throw new FailedCheck("release", problem);
  }
  if (release.prerelease)
    throw new FailedCheck("prerelease", `${tag} is a prerelease. Publish it as a full release.`);
  return release;
}

function chooseAsset({ assets, tag_name: tag }: Published): Published["assets"][number] {
  const named = assets.filter(({ name }) => name === MANIFEST_FILE);
  const [asset, second] = named.filter(({ state }) => state === "uploaded");
  const fail = (problem: string): FailedCheck => new FailedCheck("asset", problem);
  if (named.length === 0) {
    throw fail(
      `The release ${tag} has no asset named ${MANIFEST_FILE}. If it is a Claude Code, Cursor or Codex plugin, choose that format.`,
    );
  }
  if (!asset) throw fail(`The upload of ${MANIFEST_FILE} to ${tag} has not finished.`);
  if (second) throw fail(`The release ${tag} has more than one asset named ${MANIFEST_FILE}.`);
  if (asset.size > MAX_MANIFEST_BYTES)
    throw fail(overLimit(MANIFEST_FILE, MAX_MANIFEST_BYTES, "MB"));
  return asset;
}

async function readNative(
  rules: Rules,
  github: GitHub,
  { repo, tag, commit }: Place,
  published: Published,
): Promise<Contents> {
  const asset = chooseAsset(published);
  const size = plural(asset.size, "byte");
  const bytes = await downloadAsset(rules, github, repo, asset);
  if (bytes?.length !== asset.size)
    throw new FailedCheck(
      "size",
      `The downloaded ${MANIFEST_FILE} is not the ${size} that GitHub lists.`,
    );

  const digest = sha256(bytes);
  const listed = /^sha256:(.*)/i.exec(asset.digest ?? "")?.[1]?.toLowerCase();
  if (listed !== undefined && listed !== digest)
    throw new FailedCheck(
      "digest",
      `The downloaded ${MANIFEST_FILE} does not have the SHA-256 that GitHub lists.`,
    );

  const committed = await readFile(github, repo, commit, MANIFEST_FILE);
  if (!committed)
    throw new FailedCheck("source", `The commit of ${tag} has no ${MANIFEST_FILE} at its root.`);
  if (!committed.equals(bytes)) {
    const problem = `The asset ${MANIFEST_FILE} differs from that file in the commit of ${tag}. Attach the committed file unchanged.`;
    throw new FailedCheck("source", problem);
  }

  const manifest = checking("manifest", () =>
    parseManifest(bytes, { mayUseHttp: (url) => !whyRefused(url, rules) }),
  );
  const agreement = listed ? "as GitHub lists it" : "and GitHub lists none to compare";
  return {
    ...{ assetId: asset.id, digest, manifest, references: [], leftOut: [] },
    provenance: { files: [{ path: MANIFEST_FILE, sha256: digest }], publisher: [], licenses: [] },
    checks: [
      { check: "asset", found: `It has exactly one asset named ${MANIFEST_FILE}.` },
      { check: "size", found: `The download is ${size}, as GitHub lists it.` },
      { check: "digest", found: `Its SHA-256 is ${digest}, ${agreement}.` },
      { check: "source", found: `It equals the commit's ${MANIFEST_FILE}, byte for byte.` },
    ],
  };
}

async function readForeign(
  rules: Rules,
  github: GitHub,
  { repo, tag, commit }: Place,
  format: Exclude<Format, "rove">,
): Promise<Contents> {
  const imported = await importPlugin({
    ...{ format, repo, tag },
    tree: await readTree(github, repo, commit),
    read: (entry) => readBlob(github, repo, entry),
    mayUseHttp: (url) => !whyRefused(url, rules),
  });
  const files = plural(imported.provenance.files.length, "file");
  const found = `Rove read ${files} from that commit, each a regular file with the hash that the commit gives.`;
  return { ...imported, assetId: null, checks: [{ check: "blob", found }] };
}

/**
 * Verifies a release and reads it. Nothing runs and nothing is stored, so it is safe to repeat.
 * It throws a `FailedCheck` for bad evidence, and a `GitHubFault` if GitHub would not give any.
 */
export async function fetchRelease(
  rules: Rules,
  wanted: { repo: string; tag: string; format: Format; token?: string | undefined },
): Promise<Release> {
  const { data, error } = z.object({ repo: Repo, tag: Tag }).safeParse(wanted);
  if (error) throw new Refusal(400, describeIssues(error));
  const { repo, tag, format } = { ...wanted, ...data };
  const github = await openGitHub(rules, wanted.token);
  const published = await findPublished(github, repo, tag);
  const place = { repo, tag, commit: await resolveTag(github, repo, tag) };
  const contents = await (format === "rove"
    ? readNative(rules, github, place, published)
    : readForeign(rules, github, place, format));
  const { id, version } = contents.manifest;
  return {
    ...{ ...place, format, releaseId: published.id, ...contents },
    checks: [
      { check: "release", found: `${tag} is published, and is not a prerelease.` },
      { check: "tag", found: `Its tag names the commit ${place.commit}.` },
      ...contents.checks,
      { check: "manifest", found: `The manifest of ${id} ${version} is valid.` },
    ],
  };
}
