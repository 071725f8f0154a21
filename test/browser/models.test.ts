import { expect, onTestFinished, test } from "vitest";
import { button, expectAccessible, field, fill, openPage, shows } from "../support/browser.ts";
import { startModelServer } from "../support/model-server.ts";
import { startRove } from "../support/rove.ts";

const rove = await startRove();
const listed = () => rove.api.call("listModels");
const saved = async (name) => (await listed()).items.find((item) => item.name === name);

async function provider(options) {
  const server = await startModelServer(options);
  onTestFinished(server.close);
  return server;
}

test("a profile takes any protocol, shows the address that is called, and keeps every field when edited", async () => {
  const metadata = { contextTokens: 200_000, maxOutputTokens: 64_000, images: true };
  const anthropic = await provider({ kind: "anthropic", metadata, apiKey: "never-shown-key" });
  const ollama = await provider({ kind: "ollama" });
  const page = await openPage(rove, "/settings/models");
  const dialog = page.getByRole("dialog");
  const row = (name) => page.getByRole("listitem").filter({ hasText: name });
  const save = async () => {
    await button(page, "Save model").click();
    await dialog.waitFor({ state: "detached" });
  };
  await shows(row("Company default"), /OpenAI-compatible.*Window unknown.*No prices/s);

  await button(page, "Add model").click();
  await field(dialog, "Ollama").check();
  await shows(dialog, "For example, http://localhost:11434");
  expect(await field(dialog, "Address").inputValue()).toBe("");
  await fill(dialog, {
    Name: "Big",
    "Model ID": ollama.model,
    Address: `${ollama.baseUrl}/api/chat/`,
  });
  await shows(dialog, `Rove will call ${ollama.baseUrl}/api/chat\n`);
  await button(page, "Test connection").click();
  await dialog.getByRole("status").waitFor();
  expect(ollama.requests).toHaveLength(1);

  await field(dialog, "Anthropic").check();
  await fill(dialog, { Address: anthropic.baseUrl, "API key": anthropic.apiKey });
  await shows(dialog, `Rove will call ${anthropic.baseUrl}/v1/messages\n`);
  await dialog.getByText("Limits, abilities and prices").click();
  await fill(dialog, { "Output limit": "8,192", "Input price": "0,5", "Cache read price": "0" });
  await field(dialog, "Reasoning").selectOption("No");
  await dialog.getByText("Limits, abilities and prices").click();
  await button(page, "Save model").click();
  await shows(dialog, "Enter dollars, such as 2.50");
  await fill(dialog, { "Input price": "$0.125", "Cache write price": "3.75" });
  await button(page, "Save model").click();
  await shows(dialog, "Give both an input and an output price");
  await expectAccessible(page);
  await fill(dialog, { "Output price": "15" });
  await save();
  await shows(row("Big"), /Anthropic.*200K window.*Takes images.*\$0\.125 in, \$15\.00 out/s);
  const first = await saved("Big");
  expect(first).toMatchObject({
    kind: "anthropic",
    maxOutputTokens: 8192,
    reasoning: false,
    prices: { input: 0.125, output: 15, cacheRead: 0, cacheWrite: 3.75 },
  });
  expect(first).not.toHaveProperty("contextTokens");

  await button(page, "Edit Big").click();
  await save();
  expect(await saved("Big")).toEqual(first);

  await button(page, "Edit Big").click();
  await dialog.getByText("Limits, abilities and prices").click();
  await shows(dialog, /says 200,000.*says 64,000.*says yes/s);
  expect(await page.content()).not.toContain(anthropic.apiKey);
  await fill(dialog, { "Context window": "50000", "Output limit": "" });
  await field(dialog, "Images").selectOption("No");
  await save();
  await shows(row("Big"), /50K window.*No images/s);
  expect(await saved("Big")).not.toHaveProperty("maxOutputTokens");
});

test("a person picks their own default, and a default that was removed is evident", async () => {
  await rove.api.call("saveModel", { body: { ...rove.profile, name: "Mine" } });
  const page = await openPage(rove, "/settings/account");
  const section = page.getByRole("region", { name: "My default model" });
  const pick = async (name) => {
    await section.getByRole("radio", { name }).check();
    await button(page, "Save default").click();
    await section.getByText("Saved").waitFor();
  };
  await shows(section, "Now scripted");
  await pick(/^Mine/);
  expect((await listed()).mine).toBe("Mine");

  await rove.api.call("removeModel", { params: { name: "Mine" } });
  await rove.api.call("saveModel", { body: { ...rove.profile, name: "Spare" } });
  await page.getByRole("link", { name: "Models" }).click();
  await button(page, "Remove scripted").click();
  await shows(page.getByRole("alertdialog"), /stay, and will ask for another model.*no default/);
  await button(page, "Remove").click();
  await page.getByText("The company has no default model").waitFor();

  await page.getByRole("link", { name: "picked their own" }).click();
  await shows(section, "Your default, Mine, has been removed");
  expect(await section.getByRole("radio", { checked: true }).count()).toBe(0);
  await pick(/^Follow/);
  await shows(section, "The company has no default model, so pick one");
  expect((await listed()).mine).toBeNull();
});
