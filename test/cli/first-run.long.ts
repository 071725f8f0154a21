import { once } from "node:events";
import { mkdirSync, readdirSync, readlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { labelOf, listProcesses } from "../../cli/serve/leftovers.ts";
import { isServed } from "../../cli/serve/presence.ts";
import { createCli, KEYS } from "../support/cli.ts";
import { startModelServer } from "../support/model-server.ts";
import { ADMIN, eventually, freePort } from "../support/rove.ts";

test("someone alone on a laptop gets from nothing to an answer, and leaves no process behind", async () => {
  const model = await startModelServer({ apiKey: "" });
  onTestFinished(() => model.close());
  const port = await freePort();
  const cli = createCli({
    PORT: String(port),
    XDG_CACHE_HOME: process.env.XDG_CACHE_HOME ?? join(process.env.HOME, ".cache"),
    // As a project's shell exports it, for the project's own app.
    DATABASE_URL: "not an address",
  });
  const dataDir = join(cli.home, ".local/share/rove");
  cli.folder = join(cli.home, "project");
  mkdirSync(cli.folder);
  writeFileSync(join(cli.folder, ".env"), "ROVE_DATA_DIR=here\nROVE_STEP_BUDGET=broken\n");
  const stopped = () => eventually(() => expect(isServed(dataDir)).toBe(false));
  async function answer(terminal, ...pairs) {
    for (const [question, text] of pairs) {
      await terminal.see(new RegExp(`${question}[^›]*› `));
      terminal.enter(text);
    }
  }

  const first = cli.terminal();
  await answer(first, ["Trust this folder", "y"], ["Server", ""], ["Name", ADMIN.name]);
  await answer(first, ["Email", "nobody"], ["Email", ADMIN.email], ["Password", "short"]);
  await answer(first, ["Password", ADMIN.password], ["again", ADMIN.password]);
  await first.see(/shown\sonly\snow\.\n\n {2}\S{20,}/);
  await first.see("Provider");
  first.type(KEYS.ctrlC);
  await first.see("Rove has stopped.");
  expect((await first.exited).code).toBe(1);
  expect(first.raw()).not.toContain(ADMIN.password);
  expect(isServed(dataDir)).toBe(false);

  // Another program has taken the port since, and must never be sent the token.
  const requests = [];
  const other = createServer((request, response) =>
    response.end(String(requests.push(request.url))),
  );
  await once(other.listen(port, "127.0.0.1"), "listening");
  onTestFinished(() => void other.close());

  const second = cli.terminal("--trust");
  await answer(
    second,
    ["Provider", ""],
    ["Address", `${model.baseUrl}/wrong`],
    ["Model", "scripted"],
    ["Key", ""],
  );
  await answer(second, ["Provider", ""], ["Address", model.baseUrl], ["Model", ""], ["Key", ""]);
  await second.ready();
  model.script("Hello from here.", "Shared.", "Back again.");
  await second.send("Hello");
  await second.see("Hello from here.");
  expect(second.text()).not.toContain("recovery key");

  const server = async () => {
    const found = (await listProcesses()).filter(({ commandLine }) =>
      commandLine.includes("--while-attended"),
    );
    return found.filter(({ pid }) => readlinkSync(`/proc/${pid}/cwd`) === dataDir);
  };
  const third = cli.terminal("chat");
  await third.send("And you?");
  await third.see("Shared.");
  expect(await cli.run("approvals", "--json")).toMatchObject({ code: 0, stderr: "" });
  expect(await server()).toHaveLength(1);
  await second.send("/exit");
  await second.see("keeps running");

  process.kill((await server())[0].pid, "SIGKILL");
  await third.see("was started again");
  await third.send("Still there?");
  await third.see("Back again.");
  third.child.kill("SIGKILL");
  await stopped();

  expect(await cli.run("approvals", "--json")).toMatchObject({
    code: 0,
    stderr: "Started Rove on this machine until this command ends.\n",
  });
  await stopped();
  const label = await labelOf(dataDir);
  expect((await listProcesses()).filter(({ commandLine }) => commandLine.includes(label))).toEqual(
    [],
  );
  expect(readdirSync(cli.folder)).toEqual([".env"]);
  expect(requests).toEqual([]);
}, 300_000);
