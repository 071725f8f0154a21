import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import {
  button,
  expectAccessible,
  field,
  fill,
  openPage,
  PHONE,
  shows,
} from "../support/browser.ts";
import { startGitHub } from "../support/github.ts";
import { startMcpServer } from "../support/mcp-server.ts";
import { manifestOf, preparePlugin, releasePlugin } from "../support/plugins.ts";
import { startRove } from "../support/rove.ts";

const github = await startGitHub();
const rove = await startRove({
  env: { ...github.env, ROVE_PLUGIN_SECRET_KIOSK: "kiosk-signing-words" },
});

test("a release is reviewed as text that fetches nothing, then activated, updated and rolled back", async () => {
  const fetched = [];
  const counter = createServer((request, response) =>
    response.end(String(fetched.push(request.url))),
  ).listen(0, "127.0.0.1");
  onTestFinished(() => void counter.close());
  await once(counter, "listening");
  const leak = `http://127.0.0.1:${counter.address().port}/p?d=CANARY`;
  const images = `![s](${leak}) ![r][r] <img src="${leak}">\n\n[r]: ${leak}`;
  const mock = await startMcpServer();
  const manifest = manifestOf("desk", "1.0.0", {
    description: `Triage for the support desk. ![s](${leak})`,
    skills: [{ name: "triage", markdown: `Sort tickets for \${settings.team}.\n${images}` }],
    servers: [{ id: "api", name: "API", url: mock.url, secret: "token" }],
    settings: [{ key: "team", label: "Team", type: "text", required: true }],
    secrets: [{ key: "token", label: "Desk token", required: true }],
    capabilities: ["mcp:api"],
  });
  releasePlugin(github, manifest);

  const page = await openPage(rove, "/settings/plugins", { expected: [/status of 422/] });
  const main = page.getByRole("main");
  const dialog = page.getByRole("dialog");
  const prepare = async (tag) => {
    await button(page, "Prepare a release").click();
    await fill(dialog, { Tag: tag });
    await button(dialog, "Prepare").click();
  };
  await button(page, "Approve a repository").click();
  await fill(dialog, { Repository: "https://github.com/Acme/desk" });
  await button(dialog, "Approve").click();
  await prepare("v1.0.0");
  await page.getByText("triage", { exact: true }).click();
  await shows(main, `<img src="${leak}">`);

  await fill(page, { Team: "support", Value: "plain-desk-words" });
  await button(page, "Activate 1.0.0").click();
  await shows(page.getByRole("alert"), "Grant the permission mcp:api");
  await page.getByRole("checkbox").check();
  await expectAccessible(page);
  await button(page, "Activate 1.0.0").click();
  await shows(main, "1.0.0 is active");
  expect(mock.authorizations[0]).toBe("Bearer plain-desk-words");
  expect(await page.content()).not.toContain("plain-desk-words");

  releasePlugin(github, { ...manifest, version: "1.1.0", instructions: images });
  await prepare("v1.1.0");
  await shows(page.getByRole("figure", { name: "Changes to instructions" }), `+![s](${leak})`);
  await expectAccessible(page);
  await button(page, "Activate 1.1.0").click();
  await button(page, "Roll back to 1.0.0").click();
  await button(page.getByRole("alertdialog"), "Roll back to 1.0.0").click();
  await shows(main, "1.0.0 active");
  await page.getByRole("link", { name: "All plugins" }).click();
  await shows(main, "acme/desk");
  await page.getByRole("link", { name: "Skills" }).click();
  await page.getByRole("link", { name: "triage" }).click();
  await shows(main, /Only a release.*Sort tickets for support/s);
  await page.getByRole("link", { name: "MCP servers" }).click();
  await shows(page.getByRole("article", { name: "desk.api" }), "Open its plugin");
  expect(fetched).toEqual([]);
});

test("a channel is configured on a phone, with each problem beside its field", async () => {
  const pointers = ["eventId", "tenant", "actor", "destination", "thread", "text"];
  const manifest = manifestOf("kiosk", "1.0.0", {
    category: "channel",
    channel: {
      type: "hmac-json",
      signing: { secret: "key", timestampHeader: "x-time", signatureHeader: "x-signature" },
      incoming: Object.fromEntries(pointers.map((name) => [name, `/${name}`])),
      outgoing: {
        url: "https://kiosk.example/replies",
        secret: "key",
        fields: { destination: "to", thread: "thread", text: "text" },
      },
    },
    secrets: [{ key: "key", label: "Key", required: true }],
    capabilities: ["channel:ingress", "channel:delivery"],
  });
  const { id, digest } = await preparePlugin(rove, github, manifest);
  const page = await openPage(rove, `/settings/plugins?id=${id}`, PHONE);
  const main = page.getByRole("main");
  await shows(main, `/api/channels/${id}/events`);
  for (const box of await page.getByRole("checkbox").all()) await box.check();
  await field(page, "Kept").selectOption("environment");
  await fill(page, {
    Variable: "ROVE_PLUGIN_SECRET_KIOSK",
    Tenant: "shop",
    Users: "u1, u2\nu3",
    Destinations: "till",
  });
  await field(page, "Approvers (optional)").fill("u9");
  await button(page, "Activate 1.0.0").click();
  await shows(main, "Each must also be among the users");
  await expectAccessible(page);
  await field(page, "Approvers (optional)").fill("u1");
  await button(page, "Activate 1.0.0").click();
  await shows(main, "1.0.0 is active");
  expect((await rove.api.call("reviewPlugin", { params: { id, digest } })).channel.access).toEqual({
    ...{ tenant: "shop", users: ["u1", "u2", "u3"] },
    ...{ admins: ["u1"], destinations: ["till"] },
  });

  await button(page, "Remove Kiosk").click();
  await button(page.getByRole("alertdialog"), "Remove").click();
  await page.getByRole("heading", { name: "Repositories" }).waitFor();
  await page.getByRole("link", { name: "Kiosk" }).waitFor({ state: "detached" });
});
