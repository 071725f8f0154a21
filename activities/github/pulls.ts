import { dataOf, faultOf, type GitHub } from "./client.ts";
import { inRepo } from "./git.ts";
import { unlessRefused } from "./refusals.ts";

export type Pull = Awaited<ReturnType<GitHub["rest"]["pulls"]["get"]>>["data"];

type Found = { number: number; url: string };

const MARK_READY = `mutation ($id: ID!) {
  markPullRequestReadyForReview(input: {pullRequestId: $id}) { clientMutationId }
}`;

export function readPull(github: GitHub, repo: string, number: number): Promise<Pull> {
  return dataOf(github.rest.pulls.get({ ...inRepo(repo), pull_number: number }));
}

/** The first that was opened from this branch, whether it is now open, closed or merged. */
export async function findPull(
  github: GitHub,
  repo: string,
  branch: string,
): Promise<Found | undefined> {
  const where = inRepo(repo);
  const head = `${where.owner}:${branch}`;
  const pulls = await dataOf(
    github.rest.pulls.list({ ...where, head, state: "all", direction: "asc" }),
  );
  const pull = pulls.find((each) => each.head.ref === branch);
  return pull && { number: pull.number, url: pull.html_url };
}

/** A draft, unless the repository's plan has none. GitHub refuses a second from one branch, and then the first is given. */
export async function openPull(
  github: GitHub,
  repo: string,
  { branch, ...fields }: { branch: string; base: string; title: string; body: string },
): Promise<Found> {
  const wanted = { ...inRepo(repo), ...fields, head: branch };
  let reply = await unlessRefused([422], github.rest.pulls.create({ ...wanted, draft: true }));
  if (reply.fault && /draft pull requests/i.test(reply.fault.message))
    reply = await unlessRefused([422], github.rest.pulls.create(wanted));
  if (reply.data) return { number: reply.data.number, url: reply.data.html_url };
  const earlier = await findPull(github, repo, branch);
  if (!earlier) throw reply.fault;
  return earlier;
}

export async function closePull(github: GitHub, repo: string, number: number): Promise<void> {
  await dataOf(github.rest.pulls.update({ ...inRepo(repo), pull_number: number, state: "closed" }));
}

export async function describePullAs(
  github: GitHub,
  repo: string,
  number: number,
  body: string,
): Promise<void> {
  await dataOf(github.rest.pulls.update({ ...inRepo(repo), pull_number: number, body }));
}

/** Marks it ready and merges exactly `head`. Gives what stands in the way, such as a branch rule or a push. */
export async function mergePull(
  github: GitHub,
  repo: string,
  pull: Pull,
  head: string,
): Promise<string | undefined> {
  // REST accepts `draft: false`, and does nothing.
  if (pull.draft)
    await github
      .graphql(MARK_READY, { id: pull.node_id })
      .catch((error) => Promise.reject(faultOf(error)));
  const allowed = await dataOf(github.rest.repos.get(inRepo(repo)));
  const methods = [
    ["squash", allowed.allow_squash_merge],
    ["merge", allowed.allow_merge_commit],
    ["rebase", allowed.allow_rebase_merge],
  ] as const;
  let obstacle: string | undefined;
  // A branch rule can forbid a method that the repository allows.
  for (const [method] of methods.filter(([, isAllowed]) => isAllowed !== false)) {
    const wanted = { ...inRepo(repo), pull_number: pull.number, sha: head, merge_method: method };
    const { fault } = await unlessRefused([405, 409], github.rest.pulls.merge(wanted));
    if (!fault) return undefined;
    obstacle ??= fault.message;
    if (!/not allowed/i.test(fault.message)) return fault.message;
  }
  return obstacle ?? `${repo} allows no way of merging.`;
}
