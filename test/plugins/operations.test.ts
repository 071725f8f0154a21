import { expect, test } from "vitest";
import { fieldsOf, readFields } from "../../web/pages/fields.ts";
import { approve, startChat } from "../support/chat.ts";
import { startGitHub } from "../support/github.ts";
import { addPerson, setRules } from "../support/people.ts";
import { installPlugin } from "../support/plugins.ts";
import { eventually, startRove } from "../support/rove.ts";
import { crates } from "./crates.ts";

const github = await startGitHub();
const rove = await startRove({ env: github.env });
const { api, model } = rove;
let plugin = await installPlugin(rove, github, crates(), { values: { spare: true } });
const member = await addPerson(rove, "member");
// Whatever the rules allow, an operation asks.
await setRules(rove, { tool: "*", decision: "allow" });

const latest = async () => (await member.api.call("listActionRuns")).items[0];
const ended = () =>
  eventually(async () => {
    const run = await latest();
    expect(run.output).not.toBeNull();
    return run;
  });
async function press(action: string, input = {}) {
  await member.api.call("runAction", { body: { pluginId: "crates", action, input } });
  return (await latest()).approval;
}

test("a model is offered tools and steps, which wait for approval, and cannot call an action", async () => {
  const chat = await startChat(rove);
  model.script({
    calls: [
      { name: "crates__count", arguments: { items: 10, perCrate: 4 } },
      { name: "crates__count", arguments: { items: "ten" } },
      { name: "crates__hog", arguments: {} },
    ],
  });
  await chat.askAndApprove();
  const offered = model.requests[0].tools.map((tool) => tool.function.name);
  expect(offered.filter((name) => name.startsWith("crates"))).toEqual([
    "crates__count",
    "crates__spin",
  ]);
  expect(await chat.results()).toEqual([
    {
      status: "failed",
      output: expect.stringMatching(/Invalid arguments.*items: must be integer/),
    },
    { status: "failed", output: expect.stringContaining("Unknown tool") },
    { status: "succeeded", output: '{"crates":4}' },
  ]);
});

test("an action needs an approval and no model, and only its own person sees the result", async () => {
  const approval = await press("count", { items: 8, perCrate: 4 });
  expect(approval).toMatchObject({ status: "pending", tool: "crates/count", unlisted: true });
  await expect(approve(member.api, approval)).rejects.toThrow("Only admins or approvers");
  await approve(api, approval);
  expect(await ended()).toMatchObject({ status: "succeeded", output: '{"crates":3}' });
  expect(model.requests).toEqual([]);
  expect((await member.api.call("listConversations")).items).toEqual([]);
  expect((await api.call("listActionRuns")).items).toEqual([]);
  await expect(press("spin")).rejects.toThrow("No active plugin has that action");
  await expect(press("count", { items: 1 })).rejects.toThrow(/perCrate/);
});

test("an endless loop holds up nobody else, and a memory hog fails alone", async () => {
  const [looping, other] = [await startChat(rove), await startChat(rove)];
  model.script({ calls: [{ name: "crates__spin", arguments: {} }] });
  const turnId = await looping.send("Go");
  await approve(api, await looping.nextApproval());
  await eventually(async () => expect(await looping.eventsOf("tool.started")).toHaveLength(1));
  expect(await other.ask("Hello")).toMatchObject({ reason: "answered" });
  await looping.stop();
  await looping.finished(turnId);

  await approve(api, await press("hog"));
  expect(await ended()).toMatchObject({
    status: "failed",
    output: expect.stringMatching(/memory|256/i),
  });
});

test("an update voids a waiting action, and deactivating withdraws the pages", async () => {
  const approval = await press("count", { items: 8, perCrate: 4 });
  plugin = await installPlugin(rove, github, crates("1.1.0"));
  await expect(approve(api, approval)).rejects.toThrow("void");
  expect((await ended()).status).toBe("stale");
  expect((await member.api.call("listPages")).items).toMatchObject([
    { pages: [{ title: "Packing" }] },
  ]);
  await api.call("deactivatePlugin", { body: { id: plugin.id, revision: plugin.revision } });
  expect((await member.api.call("listPages")).items).toEqual([]);
});

test("a form gives typed arguments, leaves out what is blank, and names what is wrong", () => {
  const fields = fieldsOf({
    required: ["size", "sure"],
    properties: {
      size: { type: "integer" },
      sure: { type: "boolean" },
      mode: { enum: [0, "a"] },
      weights: { type: "array", items: { type: "number" } },
      box: { type: "object", required: ["a"], properties: { a: { type: "string" }, b: {} } },
    },
  });
  const read = (typed) => {
    const problems = {};
    const value = readFields(
      fields,
      typed,
      (name, message) => void Object.assign(problems, { [name]: message }),
    );
    return Object.keys(problems).length > 0 ? problems : value;
  };
  expect(read({ f_0: " 3 ", f_4_0: "" })).toEqual({ size: 3, sure: false });
  expect(
    read({ f_0: "3", f_1: "on", f_2: "0", f_3: "1.5\r\n\r\n2", f_4_0: "007", f_4_1: "null" }),
  ).toEqual({
    ...{ size: 3, sure: true, mode: 0, weights: [1.5, 2] },
    box: { a: "007", b: null },
  });
  expect(Object.keys(read({ f_0: "0x10", f_3: "1,5", f_4_1: "{" }))).toEqual([
    "f_0",
    "f_3",
    "f_4_0",
    "f_4_1",
  ]);
});
