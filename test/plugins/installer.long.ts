// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is how a manifest names a setting
import { afterEach, expect, test } from "vitest";
import { wireName } from "../../activities/tools/wire-name.ts";
import { starterManifest } from "../../cli/commands/plugin-init-starters.ts";
import { approve, startChat } from "../support/chat.ts";
import { startGitHub } from "../support/github.ts";
import { followOnce, protectWithOAuth } from "../support/mcp-oauth.ts";
import { mockTool, startMcpServer } from "../support/mcp-server.ts";
import {
  installPlugin,
  manifestOf,
  preparePlugin,
  releasePlugin,
  repoOf,
} from "../support/plugins.ts";
import { eventually, signIn, startRove } from "../support/rove.ts";

const VARIABLE = "ROVE_PLUGIN_SECRET_DESK";
const github = await startGitHub();
const rove = await startRove({ env: { ...github.env, [VARIABLE]: "first-from-environment" } });
const { api, model } = rove;

const post = (route, body) => api.call(route, { body });
const refusal = (status, text) => ({ status, message: expect.stringContaining(text) });
const installations = async () => (await api.call("listPlugins")).installations;
const now = async ({ id }) => (await installations()).find((each) => each.id === id);
const seen = async ({ id }) => ({ id, revision: (await now({ id })).revision });
const choice = async (version) => ({ ...(await seen(version)), digest: version.digest });
const activate = async (version) => post("activatePlugin", await choice(version));
const configure = async (version, change) =>
  post("configurePlugin", { ...(await choice(version)), values: {}, grants: [], ...change });
const review = ({ id, digest }) => api.call("reviewPlugin", { params: { id, digest } });
const skills = async () => (await api.call("listActiveSkills")).items.map(({ name }) => name);
const skillText = async (name) => (await api.call("getSkill", { params: { name } })).markdown;
const servers = async () => (await api.call("listMcpServers")).items;
const stored = (value) => ({ source: "stored", value });
const skill = (name, markdown = `Do ${name}.`) => ({ name, markdown });

const withServer = (url) => ({
  servers: [{ id: "api", name: "API", url, secret: "token" }],
  secrets: [{ key: "token", label: "Token", required: true }],
  capabilities: ["mcp:api"],
});

async function request(tool) {
  const chat = await startChat(rove);
  model.script({ calls: [{ name: wireName(tool), arguments: {} }] });
  const turnId = await chat.send("Go");
  const approval = await chat.nextApproval();
  return {
    approval,
    async ended() {
      await chat.finished(turnId);
      return (await api.call("getApproval", { params: approval })).status;
    },
  };
}

async function call(tool) {
  const { approval, ended } = await request(tool);
  await approve(api, approval);
  await ended();
}

afterEach(async () => {
  for (const { id, revision } of await installations())
    await post("removePlugin", { id, revision });
  expect(await rove.sql("select owner from vault where owner !~ '^plugin source'")).toEqual([]);
});

test("only an approved repository is read, with a token that is never given back", async () => {
  const wanted = releasePlugin(github, manifestOf("hidden", "1.0.0", { instructions: "Hi." }));
  repoOf(github, wanted.repo).facts.private = true;
  await expect(post("preparePlugin", wanted)).rejects.toMatchObject(refusal(422, "not approved"));
  expect(github.requests).toEqual([]);
  await expect(post("setPluginSource", { repo: "acme/typo", approved: false })).rejects.toThrow(
    "never approved",
  );

  const token = github.createToken();
  const { sources } = await post("setPluginSource", { repo: "ACME/Hidden", approved: true, token });
  expect(sources).toEqual([{ repo: "acme/hidden", approved: true, hasToken: true }]);
  const prepared = await post("preparePlugin", wanted);
  expect(await post("preparePlugin", wanted)).toEqual(prepared);
  expect(await now(prepared)).toMatchObject({ activeDigest: null });
  expect(JSON.stringify(await rove.sql("select * from audit, vault"))).not.toContain(token);

  await post("setPluginSource", { repo: wanted.repo, approved: true, clearToken: true });
  await expect(post("preparePlugin", wanted)).rejects.toThrow("acme/hidden");
  expect(github.requests.at(-1).token).toBeUndefined();
});

test("skills and instructions reach the next turn, and configuration waits for an activation", async () => {
  const manifest = manifestOf("ops", "1.0.0", {
    skills: [
      skill(
        "disk",
        "\uFEFF---\r\nname: disk\r\ndescription: Check disks\r\n---\r\nRun df in ${settings.region}.\r\n",
      ),
    ],
    instructions: "Work in ${settings.region}; careful: ${settings.careful}.",
    settings: [
      { key: "region", label: "Region", type: "text", required: true },
      { key: "careful", label: "Careful", type: "boolean", default: true },
    ],
  });
  const v1 = await preparePlugin(rove, github, manifest);
  await expect(activate(v1)).rejects.toMatchObject(refusal(422, "“Region” (region)"));
  for (const [change, field] of [
    [{ values: { other: "x" } }, "values.other"],
    [{ values: { careful: "yes" } }, "values.careful"],
    [{ values: { region: "first-from-environment" } }, "values.region: It holds a secret"],
    [{ secrets: { token: stored("x") } }, "secrets.token"],
    [{ grants: ["execute:offline"] }, "grants.0"],
  ])
    await expect(configure(v1, change)).rejects.toMatchObject(refusal(400, field));
  await configure(v1, { values: { region: "Oslo" } });
  await expect(post("activatePlugin", v1)).rejects.toMatchObject(refusal(409, "meanwhile"));
  await activate(v1);

  await configure(v1, { values: { region: "Lima" } });
  expect((await now(v1)).hasPendingChanges).toBe(true);
  await (await startChat(rove)).ask("Hello");
  expect(JSON.stringify(model.requests.at(-1))).toMatch(
    /disk: Check disks.*Work in Oslo; careful: true\./,
  );
  await activate(v1);
  expect(await skillText("disk")).toContain("Run df in Lima.");
  expect((await now(v1)).hasPendingChanges).toBe(false);

  const readOnly = refusal(409, "comes with the plugin ops");
  await expect(post("removeSkills", { names: ["disk"] })).rejects.toMatchObject(readOnly);
  await expect(
    api.call("addSkill", { query: { name: "disk" }, file: new Blob(["Mine."]) }),
  ).rejects.toMatchObject(readOnly);

  await post("deactivatePlugin", await seen(v1));
  await (await startChat(rove)).ask("Hello");
  expect(JSON.stringify(model.requests.at(-1))).not.toMatch(/Check disks|Work in/);
  const audited = await rove.sql(
    "select details::json->>'change' change from audit where details::json->>'name' = 'ops' order by seq",
  );
  expect(audited.map(({ change }) => change.split(" ")[0]).join(" ")).toBe(
    "prepared configured activated configured activated deactivated",
  );
});

test("a rollback finds the settings, secrets, grants and switches that a newer version dropped", async () => {
  const mock = await startMcpServer([mockTool("note"), mockTool("wipe")]);
  const first = manifestOf("desk", "1.0.0", {
    ...withServer(mock.url),
    skills: [skill("triage", "Ask ${settings.team}."), skill("old")],
    settings: [{ key: "team", label: "Team", type: "text", required: true }],
  });
  const config = { values: { team: "support" }, secrets: { token: "plain-desk-words" } };
  const v1 = await installPlugin(rove, github, first, config);
  const [server] = await servers();
  expect(server).toMatchObject({
    name: "desk.api",
    plugin: { id: v1.id },
    health: { status: "ok" },
  });
  const params = { id: server.id };
  await expect(api.call("removeMcpServer", { params })).rejects.toThrow("comes with the plugin");
  await expect(api.call("changeMcpServer", { params, body: { token: "x" } })).rejects.toThrow(
    "comes with the plugin",
  );
  await api.call("switchMcpTools", { params, body: { names: ["wipe"], enabled: false } });
  await post("switchSkills", { names: ["old"], enabled: false });

  await activate(await preparePlugin(rove, github, { ...first, version: "1.1.0" }));
  const switches = async () => (await servers())[0].tools.map(({ enabled }) => enabled);
  expect(await switches()).toEqual([true, false]);

  const v2 = await installPlugin(
    rove,
    github,
    manifestOf("desk", "1.10.0", { skills: [skill("new")] }),
  );
  expect([await skills(), await servers()]).toEqual([["new"], []]);
  const { rollbackDigest, versions } = await now(v2);
  expect(versions.map(({ version }) => version)).toEqual(["1.10.0", "1.1.0", "1.0.0"]);
  expect(rollbackDigest).toBe(versions[1].digest);

  await activate(v1);
  expect([await skills(), await switches()]).toEqual([["triage"], [true, false]]);
  expect(await skillText("triage")).toBe("Ask support.");
  await call("desk.api/note");
  expect(mock.calls.map(({ request }) => request.headers.authorization)).toEqual([
    "Bearer plain-desk-words",
  ]);
  const everything = [
    await review(v1),
    await rove.sql("select * from audit"),
    await rove.sql("select * from plugin_installations"),
  ];
  expect(JSON.stringify(everything)).not.toContain("plain-desk-words");
});

test("no grant or secret follows a changed address, and a failed activation changes nothing", async () => {
  const [old, moved] = [await startMcpServer(), await startMcpServer()];
  const first = manifestOf("mover", "1.0.0", { ...withServer(old.url), skills: [skill("one")] });
  const v1 = await installPlugin(rove, github, first, { secrets: { token: "for-the-old-place" } });
  const v2 = await preparePlugin(
    rove,
    github,
    manifestOf("mover", "2.0.0", { ...withServer(moved.url), skills: [skill("two")] }),
  );
  const { whyNotReady, differences } = await review(v2);
  expect(whyNotReady).toEqual([
    expect.stringContaining("a new address"),
    expect.stringContaining(moved.url),
  ]);
  expect(differences[0]).toMatchObject({ part: "server", change: "changed", isPermission: true });
  await expect(activate(v2)).rejects.toMatchObject({ status: 422 });
  expect(moved.authorizations).toEqual([]);

  await configure(v2, { grants: ["mcp:api"], secrets: { token: stored("for-the-new-place") } });
  moved.intercept = (_request, response) => Boolean(response.writeHead(401).end());
  const before = [await now(v1), await servers()];
  await expect(activate(v2)).rejects.toMatchObject(refusal(422, "mover.api"));
  expect([await now(v1), await servers()]).toEqual(before);

  // The clash appears after every check has passed, when the transaction has begun to write.
  moved.intercept = () => false;
  await rove.sql(`
    create function add_clash() returns trigger language plpgsql as $$ begin
      insert into skills values ('two', 'Mine', '', 'Mine.', 5, gen_random_uuid());
      return new;
    end $$;
    create trigger clash after update of activated_at on plugin_versions execute function add_clash()`);
  await expect(activate(v2)).rejects.toMatchObject(refusal(422, "already a skill named two"));
  expect([await now(v1), await servers()]).toEqual(before);
  await rove.sql("drop trigger clash on plugin_versions");
  expect(await skills()).toEqual(["one"]);

  await activate(v2);
  await activate(v1);
  expect(new Set(old.authorizations)).toEqual(new Set(["Bearer for-the-old-place"]));
  expect(new Set(moved.authorizations)).toEqual(new Set(["Bearer for-the-new-place"]));
});

test("a version stays pinned after pruning and removal, and its bytes belong to one source", async () => {
  const manifest = manifestOf("pinned", "1.0.0", { skills: [skill("a")] });
  const v1 = await installPlugin(rove, github, manifest);
  const v2 = await preparePlugin(rove, github, { ...manifest, version: "2.0.0" });
  await post("prunePlugin", v2);
  await expect(activate(v2)).rejects.toThrow("pruned");
  expect((await post("preparePlugin", { repo: "acme/pinned", tag: "v2.0.0" })).digest).toBe(
    v2.digest,
  );
  await activate(v2);
  for (const version of [v1, v2])
    await expect(post("prunePlugin", await choice(version))).rejects.toThrow(
      "is or has been active",
    );
  await post("removePlugin", await seen(v1));
  expect(await skills()).toEqual([]);

  const repo = repoOf(github, "acme/pinned");
  const prepare = (tag) => post("preparePlugin", { repo: "acme/pinned", tag });
  repo.release({ tag: "again" });
  await expect(prepare("again")).rejects.toMatchObject(refusal(409, "from the tag v2.0.0"));
  repo.release({ tag: "v2.0.0" });
  await expect(prepare("v2.0.0")).rejects.toThrow("another upload");
  repo.commit({ "README.md": "Changed" });
  repo.release({ tag: "v2.0.0" });
  await expect(prepare("v2.0.0")).rejects.toThrow("from the commit");
  releasePlugin(github, { ...manifest, version: "2.0.0", instructions: "Other." });
  await expect(prepare("v2.0.0")).rejects.toThrow("with other contents");
  await expect(preparePlugin(rove, github, manifest, "fork/pinned")).rejects.toThrow(
    "belong to the repository acme/pinned",
  );
  expect(await installations()).toEqual([]);
  expect((await prepare("v1.0.0")).digest).toBe(v1.digest);
});

test("an active plugin's id is its alone, and of two racing writes one wins", async () => {
  const mock = await startMcpServer();
  const manifest = manifestOf("wiki", "1.0.0", { instructions: "One." });
  const params = await post("addMcpServer", { name: "Wiki", url: mock.url });
  const ours = await preparePlugin(rove, github, manifest);
  await expect(activate(ours)).rejects.toThrow("an MCP server named Wiki");
  await api.call("removeMcpServer", { params });
  const race = await Promise.allSettled([
    post("activatePlugin", ours),
    post("activatePlugin", ours),
  ]);
  expect(race.map((each) => each.reason?.status).sort()).toEqual([409, undefined]);

  await expect(post("addMcpServer", { name: "WIKI", url: mock.url })).rejects.toThrow(
    "An active plugin",
  );
  const theirs = await preparePlugin(
    rove,
    github,
    { ...manifest, instructions: "Two." },
    "other/wiki",
  );
  await expect(activate(theirs)).rejects.toThrow("from acme/wiki is active");
  await expect(activate(await preparePlugin(rove, github, manifestOf("empty")))).rejects.toThrow(
    "brings nothing",
  );
});

test("code that imports is refused when prepared, and a server on Rove's own port when activated", async () => {
  const importing = manifestOf("coder", "1.0.0", {
    category: "user",
    execution: { runtime: "node", source: 'import "fs"; export function run() {}' },
    operations: [
      {
        id: "go",
        name: "Go",
        description: "Go",
        inputSchema: { type: "object" },
        surfaces: ["tool"],
      },
    ],
    capabilities: ["execute:offline"],
  });
  await expect(preparePlugin(rove, github, importing)).rejects.toThrow("execution.source");
  const inward = manifestOf(
    "inward",
    "1.0.0",
    withServer(`${rove.url.replace("http", "https")}/mcp`),
  );
  await expect(
    installPlugin(rove, github, inward, { secrets: { token: "some-token-words" } }),
  ).rejects.toThrow(/inward\.api.*own/);
});

test("an import brings its references along, and says what it left out", async () => {
  const repo = repoOf(github, "acme/foreign");
  const release = async (version, notes) => {
    repo.commit({
      ".claude-plugin/plugin.json": JSON.stringify({ name: "foreign", version }),
      "skills/deploy/SKILL.md":
        "\uFEFF---\r\nname: deploy\r\ndescription: Ship it\r\n---\r\nSee notes.\r\n---\r\nMore.",
      "skills/deploy/notes.md": notes,
      "hooks/hooks.json": "{}",
    });
    repo.release({ tag: version });
    return post("preparePlugin", { repo: "acme/foreign", tag: version, format: "claude-code" });
  };
  await post("setPluginSource", { repo: "acme/foreign", approved: true });
  const v1 = await release("1.0.0", "Friday is fine.");
  expect(JSON.stringify((await review(v1)).leftOut)).toContain("hooks");
  await activate(v1);
  const file = await api.call("getSkillFile", {
    params: { name: "deploy" },
    query: { path: "notes.md" },
  });
  expect(file.text).toBe("Friday is fine.");
  expect((await review(await release("1.0.1", "Never on Friday."))).differences[0]).toMatchObject({
    name: "deploy/notes.md",
    diff: expect.stringContaining("+Never on Friday."),
  });
});

test("a server that wants OAuth is signed in to once active, and stays so through an update", async () => {
  const mock = await startMcpServer();
  await protectWithOAuth(mock);
  const more = { servers: [{ id: "api", name: "API", url: mock.url }], capabilities: ["mcp:api"] };
  await installPlugin(rove, github, manifestOf("notes", "1.0.0", more));
  const [params] = await servers();
  expect(params.health.status).toBe("needs-sign-in");
  const callback = await followOnce((await api.call("beginMcpSignIn", { params })).url);
  await followOnce(callback, { cookie: await signIn(rove.url) });
  await installPlugin(rove, github, manifestOf("notes", "1.0.1", more));
  expect(await servers()).toMatchObject([{ signedIn: true, health: { status: "ok" } }]);
});

test("a channel's guests get their standing at activation, and lose it when it is withdrawn", async () => {
  const manifest = JSON.parse(starterManifest("kiosk", "Kiosk", "channel"));
  const secrets = Object.fromEntries(manifest.secrets.map(({ key }) => [key, `words-for-${key}`]));
  const channelAccess = { tenant: "shop", users: ["u1"], destinations: ["till"] };
  const v1 = await installPlugin(rove, github, manifest, { secrets, channelAccess });
  await rove.sql("insert into people (id, name, email, role) values ('g', 'u1', 'g', 'member')");
  await rove.sql("insert into guests values ('g', $1, 'shop', 'u1')", [v1.id]);
  const standing = async () =>
    (await rove.sql("select role, active from people where id = 'g'"))[0];

  const grants = manifest.capabilities;
  await configure(v1, { grants, channelAccess: { ...channelAccess, admins: ["u1"] } });
  expect(await standing()).toEqual({ role: "member", active: true });
  await activate(v1);
  expect(await standing()).toEqual({ role: "approver", active: true });
  await post("deactivatePlugin", await seen(v1));
  expect(await standing()).toEqual({ role: "member", active: false });
});

test("a write, a revoked source and a changed environment each void waiting approvals", async () => {
  const mock = await startMcpServer();
  const secrets = { token: { source: "environment", name: VARIABLE } };
  const v1 = await installPlugin(rove, github, manifestOf("stale", "1.0.0", withServer(mock.url)), {
    secrets,
  });
  const written = await request("stale.api/note");
  await configure(v1, {
    grants: ["mcp:api"],
    secrets: { token: { ...secrets.token, name: `${VARIABLE}_2` } },
  });
  expect(await written.ended()).toBe("stale");
  expect((await review(v1)).whyNotReady).toEqual([expect.stringContaining(`${VARIABLE}_2`)]);

  const restarted = await request("stale.api/note");
  expect(restarted.approval.digest).not.toBe(written.approval.digest);
  await rove.stop();
  await rove.start({ [VARIABLE]: "second-from-environment" });
  expect(await restarted.ended()).toBe("stale");
  await eventually(async () => expect((await servers())[0].health.status).toBe("ok"));
  await call("stale.api/note");

  const revoked = await request("stale.api/note");
  await post("setPluginSource", { repo: "acme/stale", approved: false });
  expect(await revoked.ended()).toBe("stale");
  expect(await servers()).toEqual([]);
  await expect(activate(v1)).rejects.toThrow("not approved");
  expect(mock.calls.map(({ request }) => request.headers.authorization)).toEqual([
    "Bearer second-from-environment",
  ]);
});
