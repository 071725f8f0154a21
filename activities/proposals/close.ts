import { Refusal } from "../../core/errors.ts";
import { branchOf, type Progress } from "../../core/proposals.ts";
import { Outrun } from "../../db/proposals/move.ts";
import { readRow } from "../../db/proposals/read.ts";
import { closePull, findPull, readPull } from "../github/pulls.ts";
import type { Services } from "../services.ts";
import { reserveVersionsOf } from "./review.ts";
import {
  confirmWrite,
  connect,
  type Look,
  move,
  pause,
  pausedFor,
  type Wait,
  waitAfter,
} from "./step.ts";

/** Says what became of the pull request, if there is one. It may have been opened just as the proposal was cancelled. */
async function close(look: Look): Promise<string | undefined> {
  const remote = await connect(look);
  const { github, repo } = remote;
  const found = look.row.facts.pull ?? (await findPull(github, repo, branchOf(look.row)));
  if (!found) return undefined;
  const pull = await readPull(github, repo, found.number);
  await reserveVersionsOf(look, { remote, pull });
  if (pull.merged)
    return `Pull request #${pull.number} was already merged. Its version will not be activated.`;
  if (pull.state === "open") {
    await confirmWrite(look);
    await closePull(github, repo, pull.number);
  }
  return `Pull request #${pull.number} is closed.`;
}

async function tidy(look: Look): Promise<Wait | undefined> {
  const { status, facts } = look.row;
  if (status !== "cancelled" || !facts.ownCommits || facts.mergeCommit || facts.isTidy)
    return undefined;
  let text: string | undefined;
  try {
    text = await close(look);
  } catch (error) {
    const wait = waitAfter(error);
    if (wait) return wait;
    if (!(error instanceof Refusal)) throw error;
    text = `Rove could not close the pull request, so close it on GitHub. ${error.message}`;
  }
  const news = text ? { change: "tidied up after the proposal", text } : undefined;
  return move(look, { facts: { isTidy: true }, news });
}

/** Every proposal's last step. After it, the proposal is never due again. */
export async function closeIfCancelled(services: Services, id: string): Promise<Progress> {
  const look = { ...services, row: await readRow(services.db, id) };
  const paused = pausedFor(look.row);
  if (paused) return paused;
  try {
    const wait = await tidy(look);
    const progress = await pause(look, wait ?? { on: "person" });
    return wait ? progress : "done";
  } catch (error) {
    if (!(error instanceof Outrun)) throw error;
    return { waitMs: 1 };
  }
}
