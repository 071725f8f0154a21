import { once } from "node:events";
import { mkdir, readFile, stat, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createClient } from "../../core/api/client.ts";
import manifest from "../../package.json" with { type: "json" };
import { createCli } from "../support/cli.ts";
import { freePort, signIn, startRove } from "../support/rove.ts";

const rove = await startRove();
const browser = createClient(rove.url, { cookie: await signIn(rove.url), origin: rove.url });

const loginsFile = (cli) => join(cli.home, "config/rove/logins.json");
const savedToken = async (cli) =>
  JSON.parse(await readFile(loginsFile(cli), "utf8")).origins[rove.url].token;
const whoIs = (token) => createClient(rove.url, { authorization: `Bearer ${token}` }).call("getMe");

async function login(cli, args, decision = "approve") {
  const command = cli.start("login", ...args);
  await command.see("/device\n");
  const userCode = (await command.see(/\S+\n/)).trim();
  await browser.call("decideDeviceSignIn", { body: { userCode, decision } });
  return command.exited;
}

/** Some other site, which notes the tokens that it is sent. */
async function otherSite(answer) {
  const tokens = [];
  const server = createServer((request, response) => {
    tokens.push(request.headers.authorization);
    answer(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, tokens };
}

test("a login is kept privately, goes only to its own origin, and is revoked at logout", async () => {
  const cli = createCli();
  const { code, stdout } = await login(cli, [`${rove.url}/`]);
  const token = await savedToken(cli);
  expect(code).toBe(0);
  expect(stdout).toContain(`Signed in to ${rove.url} as Admin`);
  expect(stdout).toContain(loginsFile(cli));
  expect(stdout).not.toContain(token);
  expect((await stat(loginsFile(cli))).mode & 0o777).toBe(0o600);
  expect((await stat(dirname(loginsFile(cli)))).mode & 0o777).toBe(0o700);

  const other = await otherSite((response) => response.end("{}"));
  await writeFile(join(cli.home, ".env"), `ROVE_URL=${other.url}\nROVE_TOKEN=planted\n`);
  expect(await cli.run("approvals")).toMatchObject({
    code: 0,
    stdout: "No requests are waiting.\n",
  });
  cli.env.ROVE_URL = other.url;
  expect(await cli.run("approvals")).toMatchObject({
    code: 1,
    stderr: `You are not signed in to ${other.url}; run \`rove login\`.\n`,
  });
  expect(other.tokens).toEqual([]);
  cli.env.ROVE_URL = "";

  await login(cli, []);
  await expect(whoIs(token)).rejects.toMatchObject({ status: 401 });
  const second = await savedToken(cli);
  expect(await whoIs(second)).toMatchObject({ name: "Admin" });

  expect(await cli.run("logout")).toMatchObject({ code: 0 });
  expect(await readFile(loginsFile(cli), "utf8")).not.toContain(second);
  await expect(whoIs(second)).rejects.toMatchObject({ status: 401 });
});

test("an address needs no scheme, and a login that reaches nothing says how to give one", async () => {
  const cli = createCli({ ROVE_URL: `http://127.0.0.1:${await freePort()}` });
  expect((await cli.run("login")).stderr).toMatch(/^Cannot reach Rove.* run `rove login URL`/);
  expect((await login(cli, [new URL(rove.url).host])).stdout).toContain(`Signed in to ${rove.url}`);
});

test("a login that is refused in the browser saves nothing", async () => {
  const cli = createCli({ ROVE_URL: rove.url });
  expect(await login(cli, [], "deny")).toMatchObject({
    code: 1,
    stderr: "The sign-in was refused in the browser.\n",
  });
  await expect(stat(loginsFile(cli))).rejects.toMatchObject({ code: "ENOENT" });
});

test.each([
  ["a wrong token", { ROVE_TOKEN: "wrong" }, /does not accept ROVE_TOKEN.*`rove login`/],
  ["a token of two lines", { ROVE_TOKEN: "one\ntwo" }, /^There are stray characters in ROVE_TOKEN/],
  ["plain HTTP", { ROVE_URL: "http://rove.invalid", ROVE_TOKEN: "" }, /^ROVE_URL must use HTTPS/],
  ["an address with a path", { ROVE_URL: `${rove.url}/chat` }, /^ROVE_URL must be an origin/],
  ["a stopped server", { ROVE_URL: `http://127.0.0.1:${await freePort()}` }, /^Cannot reach Rove/],
])("%s gets one sentence", async (_name, env, sentence) => {
  const { code, stdout, stderr } = await createCli({
    ROVE_URL: rove.url,
    ROVE_TOKEN: rove.token,
    ...env,
  }).run("approvals");
  expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
  expect(stderr).toMatch(sentence);
  expect(stderr).toMatch(/^.+\.\n$/);
});

test("a damaged logins file is named, and not quoted", async () => {
  const cli = createCli({ ROVE_URL: rove.url });
  await mkdir(dirname(loginsFile(cli)), { recursive: true });
  await writeFile(loginsFile(cli), '{"token": secret}');
  expect((await cli.run("approvals")).stderr).toBe(
    `Cannot read ${loginsFile(cli)} (it is damaged); remove it and run \`rove login\`.\n`,
  );
});

test("another site at the address is named as such, and cannot steer the terminal", async () => {
  const page = await otherSite((response) => response.end("<html>"));
  const cli = createCli({ ROVE_URL: page.url, ROVE_TOKEN: "x" });
  expect((await cli.run("approvals")).stderr).toBe(
    `${page.url} does not answer like Rove; check the address.\n`,
  );

  const message = "No\u001b[2J\nway";
  const refuser = await otherSite((response) =>
    response.writeHead(400).end(JSON.stringify({ message })),
  );
  cli.env.ROVE_URL = refuser.url;
  expect((await cli.run("approvals")).stderr).toBe("No⟨U+001B⟩[2J way\n");
});

test("help and the version need no server or login", async () => {
  const cli = createCli({ ROVE_URL: rove.url });
  expect(await cli.run("--help")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Usage: rove"),
  });
  expect(await cli.run("--version")).toMatchObject({ code: 0, stdout: `${manifest.version}\n` });
});
