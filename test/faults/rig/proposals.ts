/** A proposal from its draft, through its saved cases, to its review, where it is cancelled. */
import { randomUUID } from "node:crypto";
import { wireName } from "../../../activities/tools/wire-name.ts";
import type { Client } from "../../../core/api/client.ts";
import { draftOf } from "../../proposals/support.ts";
import { command, type WireMessage } from "../../support/model-server.ts";
import type { Trial } from "../evidence.ts";
import type { Random } from "./random.ts";
import { attempt, insist } from "./requests.ts";
import type { World } from "./world.ts";

const CASES = ["case1", "case2"];
const RECORDED = "as it was recorded";

const lineOf = (label: string) => `mktemp ${label}.XXXXXX`;

export async function saveCases(api: Client) {
  for (const name of CASES) {
    const recordings = [
      { tool: "run_command", input: { command: lineOf(name) }, output: RECORDED },
    ];
    const expected = { toolsCalled: ["run_command", "desk/allowed"], textPresent: [RECORDED] };
    await api.call("saveCase", {
      body: { name, model: "scripted", prompt: `Try ${name}`, recordings, ...expected },
    });
  }
}

/** The model's part. In a case it makes two calls that policy allows, of which one was recorded. */
export function answerProposer(trials: Trial[], messages: WireMessage[]) {
  const hasResults = messages.at(-1).role === "tool";
  const title = messages[1].content.match(/(?<=^Propose )\S+/)?.[0];
  if (title)
    return hasResults
      ? "Done."
      : { calls: [{ name: "draft_proposal", arguments: draftOf(title) }] };

  const label = messages[1].content.match(/(?<=^Try )case\d+/)?.[0];
  if (!label) return undefined;
  const note = { name: wireName("desk/allowed"), arguments: { text: label } };
  if (!hasResults) return { calls: [command(lineOf(label)), note], delayMs: 100 };
  const proposed = trials.find(({ title }) => messages[0].content.includes(`- ${title}:`));
  proposed?.tried.push(label);
  const found = proposed?.earned[label] === "worse" ? "nothing" : messages.at(-2).content;
  return { text: `With ${label} I found ${found}`, delayMs: 100 };
}

async function draft(world: World, title: string): Promise<string> {
  const { cluster, people } = world;
  for (;;) {
    const { id } = await insist(world, people.admin, (api, signal) =>
      api.call("createConversation", { body: {}, signal }),
    );
    const body = { text: `Propose ${title}`, requestId: randomUUID() };
    const { turnId } = await insist(world, people.admin, (api, signal) =>
      api.call("sendMessage", { params: { id }, body, signal }),
    );
    const open = () =>
      cluster.sql("select from turns where id = $1 and status <> 'finished'", [turnId]);
    while ((await open()).length > 0) await world.wait(500);
    // If the call was interrupted there may be none.
    const [made] = await cluster.sql("select id from proposals where conversation_id = $1", [id]);
    if (made) return made.id;
  }
}

export async function propose(world: World, random: Random) {
  const { record, repo, people } = world;
  const title = `skill-${record.trials.length + 1}-of-the-run`;
  const verdicts = random.shuffle(["worse", "the same"]);
  const earned = Object.fromEntries(CASES.map((name, index) => [name, verdicts[index]]));
  const trial: Trial = { title, earned, tried: [], pulls: [] };
  record.trials.push(trial);

  const params = { id: await draft(world, title) };
  const call = (route, input: object = { params }) =>
    insist(world, people.admin, (api, signal) => api.call(route, { ...input, signal }));
  while (!trial.shown && !trial.blocked) {
    await world.wait(1000);
    const { step, status, standing, approvalId, trial: shown } = await call("getProposal");
    if (status === "blocked") {
      if (/interrupted \d+ times/.test(standing)) await call("retryProposal");
      else trial.blocked = standing;
    } else if (approvalId && step === "review") {
      const cases = shown?.cases ?? [];
      trial.shown = Object.fromEntries(cases.map(({ name, verdict }) => [name, verdict]));
    } else if (approvalId) {
      const { id, digest, status } = await call("getApproval", { params: { id: approvalId } });
      if (status !== "pending") continue;
      await attempt(world, people.approvers[0], (api, signal) =>
        api.call("decide", { params: { id }, body: { decision: "approve", digest }, signal }),
      );
    }
  }
  await call("cancelProposal");
  while (repo.pulls.some(({ state }) => state === "open")) await world.wait(500);
}
