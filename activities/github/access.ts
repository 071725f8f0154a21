import type { Basics } from "../services.ts";
import { type Place, whyNoWorkflow } from "./actions.ts";
import { dataOf, openGitHub } from "./client.ts";
import { inRepo } from "./git.ts";
import { unlessRefused } from "./refusals.ts";

/**
 * Throws unless the token may do all that proposals need. GitHub does not list a fine-grained token's
 * rights, so each is tried with a request that cannot succeed: it is refused as forbidden before it is
 * found invalid. Gives a warning if the workflow is missing.
 */
export async function checkAccess(
  basics: Pick<Basics, "settings" | "ownPorts">,
  place: Place & { token: string },
): Promise<string | undefined> {
  const github = await openGitHub(basics, place.token);
  const where = inRepo(place.repo);
  const { default_branch: base } = await dataOf(github.rest.repos.get(where));
  const ref = { ref: "refs/heads/rove/access-check", sha: "f".repeat(40) };
  await unlessRefused([409, 422], github.rest.git.createRef({ ...where, ...ref }));
  const pull = { title: "Access check", base, head: base };
  await unlessRefused([422], github.rest.pulls.create({ ...where, ...pull }));
  const lack = await whyNoWorkflow(github, place);
  return (
    lack && `${lack} Add it before a proposal is merged. The command “rove plugin init” writes one.`
  );
}
