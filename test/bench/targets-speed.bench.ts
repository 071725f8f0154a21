import { setTimeout as sleep } from "node:timers/promises";
import { beforeEach, test } from "vitest";
import { command, startModelServer } from "../support/model-server.ts";
import { cleanups } from "../support/rove.ts";
import { ACT, direct, startEmbeddedRove, startLangGraph, type Talk } from "./agents.ts";
import { percentile, sample, score, timed } from "./figures.ts";

const tokens = (count: number) => Array(count).fill("token ");
const model = await startModelServer({
  fallback: ({ messages }) =>
    messages.at(-1).content === ACT ? { calls: [command("true")] } : { text: tokens(200) },
});
cleanups.push(model.close);
const agents = {
  direct: direct(model),
  LangGraph: await startLangGraph(model),
  Rove: (await startEmbeddedRove(model)).talk,
};

type Name = keyof typeof agents;

async function inNewTalk<T>(name: Name, use: (talk: Talk) => Promise<T>) {
  const talk = await agents[name]();
  return use(talk).finally(() => talk.close?.());
}

/** Rounds alternate between the agents, so that the machine's moods fall on all alike. */
async function compare(names: Name[], rounds: number, measure: (name: Name) => Promise<number[]>) {
  const all = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const name of names) all[name].push(...(await measure(name)));
    model.requests.length = 0;
    model.bodies.length = 0;
  }
  return (share = 0.5) =>
    Object.fromEntries(names.map((name) => [name, percentile(all[name], share)]));
}

const together = <T>(count: number, work: (index: number) => Promise<T>) =>
  Promise.all(Array.from({ length: count }, (_, index) => work(index)));

async function turnsPerSecond(name: Name) {
  const [conversations, turns] = [50, 4];
  const talks = await together(conversations, agents[name]);
  const ms = await timed(() =>
    Promise.all(talks.map((talk) => sample(turns, () => talk.turn("Hello")))),
  );
  await Promise.all(talks.map((talk) => talk.close?.()));
  return [(conversations * turns * 1000) / ms];
}

// Warms up each one's compiler, pools and caches.
await compare(["direct", "LangGraph", "Rove"], 1, turnsPerSecond);
beforeEach(() => sleep(2000));

test("first token when idle", async () => {
  const idleTurn = (talk: Talk) => sleep(100).then(() => talk.turn("Hello"));
  const p50 = (
    await compare(["direct", "LangGraph", "Rove"], 10, (name) =>
      inNewTalk(name, (talk) => sample(4, () => idleTurn(talk))),
    )
  )();
  score("First token, idle, ms (≤ 2× LangGraph)", p50, p50.Rove <= 2 * p50.LangGraph);
});

test("turns a second", async () => {
  const p50 = (await compare(["direct", "LangGraph", "Rove"], 3, turnsPerSecond))();
  score(
    "Turns a second, 50 conversations (≥ 0.4× LangGraph)",
    p50,
    p50.Rove >= 0.4 * p50.LangGraph,
  );
});

test("approval to tool start", async () => {
  const p50 = (
    await compare(["LangGraph", "Rove"], 21, async (name) => [
      await inNewTalk(name, (talk) => talk.approval()),
    ])
  )();
  score("Approval to tool start, ms (≤ 4× LangGraph)", p50, p50.Rove <= 4 * p50.LangGraph);
});

test("first token from a model as slow as a real one", async () => {
  // Four seconds a reply, with the starts spread evenly over one reply's length.
  model.fallback = () => ({ text: [sleep(280), ...tokens(200)], delayMs: 20 });
  const conversations = 25;
  const at = await compare(["direct", "LangGraph", "Rove"], 1, async (name) => {
    const talk = async (index: number) => {
      await sleep((index * 4300) / conversations);
      return inNewTalk(name, (each) => sample(4, () => each.turn("Hello")));
    };
    return (await together(conversations, talk)).flat();
  });
  const [p50, p99] = [at(0.5), at(0.99)];
  score(
    "First token, 25 busy conversations, p50 ms (≤ 1.15× direct)",
    p50,
    p50.Rove <= 1.15 * p50.direct,
  );
  score("The same, p99 ms (≤ 2× direct)", p99, p99.Rove <= 2 * p99.direct);
});
