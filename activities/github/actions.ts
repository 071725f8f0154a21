import { dataOf, type GitHub, unlessMissing } from "./client.ts";
import { inRepo } from "./git.ts";

type Actions = GitHub["rest"]["actions"];
type Workflow = Awaited<ReturnType<Actions["getWorkflow"]>>["data"];
type Run = Awaited<ReturnType<Actions["getWorkflowRun"]>>["data"];

export type Place = { repo: string; workflowPath: string };

/** A pull request's run uses that pull request's own copy of the workflow. */
const TRUSTED_EVENTS = ["push", "release", "workflow_dispatch"];

export function findWorkflow(
  github: GitHub,
  { repo, workflowPath }: Place,
): Promise<Workflow | undefined> {
  const file = workflowPath.slice(workflowPath.lastIndexOf("/") + 1);
  return unlessMissing(github.rest.actions.getWorkflow({ ...inRepo(repo), workflow_id: file }));
}

export function whyUnusable(
  workflow: Workflow | undefined,
  { repo, workflowPath }: Place,
): string | undefined {
  if (workflow?.path !== workflowPath) return `${repo} has no workflow ${workflowPath}.`;
  const state = workflow.state.replaceAll("_", " ");
  return state === "active" ? undefined : `The workflow ${workflowPath} is not active (${state}).`;
}

export async function whyNoWorkflow(github: GitHub, place: Place): Promise<string | undefined> {
  return whyUnusable(await findWorkflow(github, place), place);
}

export async function findNewestRun(
  github: GitHub,
  repo: string,
  workflowId: number,
  commit: string,
): Promise<Run | undefined> {
  const wanted = { ...inRepo(repo), workflow_id: workflowId, head_sha: commit, per_page: 100 };
  const { workflow_runs: runs } = await dataOf(github.rest.actions.listWorkflowRuns(wanted));
  return runs.toSorted((a, b) => b.id - a.id)[0];
}

/** The filters of the request that found the run are not taken on trust. */
export function whyUntrusted(
  run: Run,
  { repo, workflowPath, workflowId, commit }: Place & { workflowId: number; commit: string },
): string | undefined {
  const isOwn = [run.repository, run.head_repository].every(
    (each) => each?.full_name.toLowerCase() === repo,
  );
  const fault = [
    (run.workflow_id !== workflowId || run.path.split("@")[0] !== workflowPath) &&
      "belongs to another workflow",
    run.head_sha !== commit && "is for another commit",
    !TRUSTED_EVENTS.includes(run.event) &&
      `was started by ${run.event}, and not by a push, a release or by hand`,
    !isOwn && "came from another repository",
  ].find(Boolean);
  return fault ? `The release workflow's newest run ${fault}.` : undefined;
}
