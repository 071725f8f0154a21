import { expect, test } from "vitest";
import { startChat } from "../support/chat.ts";
import { startModelServer } from "../support/model-server.ts";
import { addPerson } from "../support/people.ts";
import { cleanups, MODEL_KEY, startRove } from "../support/rove.ts";

const other = await startModelServer({ fallback: "From the other model.", model: "other" });
cleanups.push(other.close);
const rove = await startRove({
  env: { OPENAI_MODEL: "other", OPENAI_BASE_URL: other.baseUrl, OPENAI_API_KEY: "environment-key" },
});
const { api, profile } = rove;
const { apiKey: _, ...keyless } = profile;

test("a key is stored encrypted and never shown", async () => {
  const shown = { ...keyless, hasKey: true, reported: {}, isDefault: true, source: "saved" };
  expect(await api.call("saveModel", { body: profile })).toEqual(shown);
  expect((await api.call("listModels")).items).toEqual([shown]);
  const [{ sealed_key }] = await rove.sql("select sealed_key from models");
  expect(sealed_key + atob(sealed_key)).not.toContain(MODEL_KEY);
});

test("a saved key stays with its address, however that is pasted", async () => {
  await api.call("saveModel", {
    body: { ...keyless, baseUrl: ` ${profile.baseUrl}/chat/completions/ ` },
  });
  expect((await (await startChat(rove)).ask("Hi")).reason).toBe("answered");

  for (const route of ["saveModel", "testModel"]) {
    await expect(api.call(route, { body: { ...keyless, baseUrl: other.baseUrl } })).rejects.toThrow(
      "apiKey: Enter the key again",
    );
  }
  expect(other.requests).toEqual([]);
});

test("Test connection makes a real request and says what to fix", async () => {
  const check = (changes) => api.call("testModel", { body: { ...keyless, ...changes } });
  expect(await check({})).toEqual({ ok: true, message: "Connected: scripted answered." });
  expect(await check({ model: "nope" })).toEqual({
    ok: false,
    message: expect.stringContaining('no model "nope"'),
  });
  const wrongKey = await check({ apiKey: "a-wrong-key" });
  expect(wrongKey).toEqual({ ok: false, message: expect.stringContaining("rejected the API key") });
  expect(wrongKey.message).not.toContain("a-wrong-key");
});

test("a conversation uses the profile that it names, and never another in its place", async () => {
  await api.call("saveModel", {
    body: { name: "second", kind: "openai", baseUrl: other.baseUrl, model: "other" },
  });
  await expect(startChat(rove, "third")).rejects.toThrow('no model profile named "third"');
  const chat = await startChat(rove, "second");
  await chat.ask("Hi");
  expect(await chat.answers()).toEqual(["From the other model."]);
  expect(other.requests.at(-1).headers.authorization).toBeUndefined();

  await api.call("setDefaultModel", { params: { name: "second" } });
  await api.call("removeModel", { params: { name: "second" } });
  expect((await chat.ask("Hi")).error).toContain('"second" was removed');
  expect((await (await startChat(rove)).ask("Hi")).error).toContain("No model is chosen");
  expect(rove.model.requests).toEqual([]);
});

test("each person picks a default, and a conversation keeps the model that it began with", async () => {
  const second = { name: "second", kind: "openai", baseUrl: other.baseUrl, model: "other" };
  expect(await api.call("saveModel", { body: second })).toMatchObject({ isDefault: false });
  await api.call("setDefaultModel", { params: profile });
  const member = await addPerson(rove, "member");
  const earlier = await startChat(member);
  await member.api.call("setOwnModel", { body: { model: "second" } });
  expect((await member.api.call("listModels")).mine).toBe("second");
  const [own, admins] = [await startChat(member), await startChat(rove)];
  await api.call("setDefaultModel", { params: second });
  const modelOf = async (chat) => (await chat.ask("Hi")).model;
  expect([await modelOf(earlier), await modelOf(own), await modelOf(admins)]).toEqual([
    "scripted",
    "second",
    "scripted",
  ]);

  await api.call("setDefaultModel", { params: profile });
  await api.call("removeModel", { params: second });
  expect((await (await startChat(member)).ask("Hi")).error).toContain('"second" was removed');
  await member.api.call("switchModel", { params: own.params, body: { model: "scripted" } });
  await own.ask("Still there?");
  expect(await own.answers()).toEqual(["From the other model.", "OK."]);
});

test("a hosted endpoint needs HTTPS", async () => {
  for (const route of ["saveModel", "testModel"]) {
    await expect(
      api.call(route, { body: { ...profile, baseUrl: "http://models.invalid/v1" } }),
    ).rejects.toThrow("baseUrl: Use HTTPS");
  }
});

test("the environment's profile applies while none is saved", async () => {
  await expect(
    api.call("saveModel", { body: { ...profile, name: "environment" } }),
  ).rejects.toThrow("name:");
  await api.call("removeModel", { params: profile });
  expect((await api.call("listModels")).items).toMatchObject([
    { source: "environment", isDefault: true },
  ]);
  expect((await (await startChat(rove)).ask("Hi")).reason).toBe("answered");
  expect(other.requests.at(-1).headers.authorization).toBe("Bearer environment-key");
});
