import { beforeEach, expect, test } from "vitest";
import { costOf } from "../../core/usage.ts";
import { startChat, watch } from "../support/chat.ts";
import { command, silence } from "../support/model-server.ts";
import { addPerson, setRules } from "../support/people.ts";
import { eventually, startRove } from "../support/rove.ts";

const rove = await startRove();
const { api, model } = rove;
const [ada, bo] = [await addPerson(rove, "member", "A"), await addPerson(rove, "member", "B")];
const priced = { ...rove.profile, name: "priced", prices: { input: 2, output: 10 } };
await api.call("saveModel", { body: priced });

/** $2 of input and $1 of output. */
const usage = { inputTokens: 1_000_000, outputTokens: 100_000 };
const ask = async (client, profile = "priced") =>
  (await startChat({ api: client }, profile)).ask("Hi");
const setBudgets = (body) => api.call("setBudgets", { body });

beforeEach(async () => {
  model.fallback = { text: "OK.", usage };
  await rove.sql("delete from usage");
  await setBudgets({});
});

test("cached input and uncounted reasoning are priced apart", () => {
  const tokens = {
    inputTokens: 1e6,
    outputTokens: 1e5,
    cacheReadTokens: 6e5,
    cacheWriteTokens: 2e5,
    extraOutputTokens: 1e5,
  };
  expect(costOf(tokens, { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 })).toBeCloseTo(
    0.6 + 0.18 + 0.75 + 3,
  );
  expect(costOf(tokens, { input: 3, output: 15 })).toBeCloseTo(6);
});

test("tokens and cost are summed by person, channel, model and day, at the prices of the time", async () => {
  await ask(ada.api);
  await rove.sql("update usage set day = '2020-02-29'");
  await ask(ada.api);
  await ask(ada.web);
  await ask(bo.web, "scripted");
  await api.call("saveModel", { body: { ...priced, prices: { input: 99, output: 99 } } });
  const report = await api.call("getUsage", { query: { from: "2020-02-01" } });
  await api.call("saveModel", { body: priced });

  const costs = (groups) => groups.map(({ label, requests, cost }) => [label, requests, cost]);
  expect(report.total).toEqual({
    requests: 4,
    inputTokens: 4e6,
    outputTokens: 4e5,
    cost: 9,
    unpriced: 1,
    estimated: 0,
  });
  expect(costs(report.byPerson)).toEqual([
    ["A", 3, 9],
    ["B", 1, 0],
  ]);
  expect(costs(report.byChannel)).toEqual([
    ["api", 2, 6],
    ["web", 2, 3],
  ]);
  expect(costs(report.byModel)).toEqual([
    ["priced", 3, 9],
    ["scripted", 1, 0],
  ]);
  expect(costs(report.byDay)[0]).toEqual(["2020-02-29", 1, 3]);
  expect(
    (await api.call("getUsage", { query: { to: "2020-02-29", channel: "api", model: "priced" } }))
      .total.cost,
  ).toBe(3);

  expect(
    costs((await bo.api.call("getUsage", { query: { from: "2020-02-01" } })).byPerson),
  ).toEqual([["B", 1, 0]]);
  await expect(bo.api.call("getUsage", { query: { personId: ada.id } })).rejects.toMatchObject({
    status: 403,
  });
});

test("a reply that is stopped is still counted, as an estimate", async () => {
  const chat = await startChat(ada, "priced");
  const viewer = await watch(ada.api, chat.id);
  model.script({ text: ["x".repeat(700), silence] });
  await chat.send("Go");
  await eventually(() => expect(viewer.text()).toHaveLength(700));
  await chat.stop();
  await eventually(async () =>
    expect((await api.call("getUsage")).total).toMatchObject({
      requests: 1,
      estimated: 1,
      outputTokens: 200,
    }),
  );
});

test("a person's budget ends their turn between steps, with a clear message, and nobody else's", async () => {
  await setRules(rove, { decision: "allow" });
  await setBudgets({ perPerson: { cost: 5 }, people: { [bo.id]: {} } });
  const chat = await startChat(ada, "priced");
  model.script(...Array(2).fill({ calls: [command("true")], usage }));
  expect(await chat.ask("Go")).toMatchObject({
    reason: "failed",
    error: expect.stringContaining("Your monthly budget of $5.00 is used up"),
  });
  expect([model.requests.length, (await chat.results()).length]).toEqual([2, 2]);
  expect(await ada.api.call("getMyBudget")).toEqual({
    budget: { cost: 5 },
    spent: { cost: 6, tokens: 2_200_000 },
  });
  for (let turn = 0; turn < 3; turn++) expect((await ask(bo.api)).reason).toBe("answered");

  await setBudgets({ perPerson: { cost: 50 } });
  expect(
    (await chat.finished((await ada.api.call("resumeTurn", { params: chat.params })).turnId))
      .reason,
  ).toBe("answered");
});

test("the overall budget, in tokens too, stops everyone until the month ends", async () => {
  await setBudgets({ overall: { tokens: 1_000_000 } });
  await ask(ada.api, "scripted");
  expect((await ask(bo.api)).error).toContain(
    "The company's monthly budget of 1,000,000 tokens is used up",
  );
  await rove.sql("update usage set day = date_trunc('month', day) - interval '1 day'");
  expect((await ask(bo.api)).reason).toBe("answered");
});
