import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { strToU8, zipSync } from "fflate";
import { beforeEach, expect, test } from "vitest";
import { startChat } from "../support/chat.ts";
import { cliFor } from "../support/cli.ts";
import { command } from "../support/model-server.ts";
import { addPerson } from "../support/people.ts";
import { MODEL_KEY, startRove } from "../support/rove.ts";

const rove = await startRove();
const { api, model } = rove;

const skill = (name, body = "Run df.\n", description = `About ${name}`) =>
  `---\nname: ${name}\ndescription: ${description}\n---\n${body}`;
const add = (text, query = {}) => api.call("addSkill", { query, file: new Blob([text]) });
const get = (name) => api.call("getSkill", { params: { name } });
const flip = (name, change) => api.call("switchSkills", { body: { names: [name], ...change } });
const active = async (client = api) =>
  (await client.call("listActiveSkills")).items.map(({ name }) => name);
function upload(files) {
  const entries = Object.entries(files).map(([path, text]) => [path, strToU8(text)]);
  return api.call("uploadSkills", { file: new Blob([zipSync(Object.fromEntries(entries))]) });
}

const calling = (name, input) => ({ calls: [{ name, arguments: input }] });
const lastResult = ({ messages } = model.requests.at(-1)) => messages.at(-1).content;
async function ask(...script) {
  model.script(...script, "Done.");
  await (await startChat(rove)).ask("Go");
  const { messages, tools } = model.requests.at(-1);
  return {
    instructions: messages[0].content,
    tools: tools.map((tool) => tool.function.name).filter((name) => name.includes("skill")),
    results: messages.filter(({ role }) => role === "tool").map(({ content }) => content),
    size: model.bodies.at(-1).length,
  };
}

beforeEach(async () => void (await rove.sql("delete from skills; delete from bundles")));

test("a SKILL.md saved on Windows is enabled at once, and its body is loaded only when needed", async () => {
  expect((await ask()).tools).toEqual([]);
  const response = await fetch(`${rove.url}/api/skills`, {
    method: "POST",
    headers: { authorization: `Bearer ${rove.token}`, "content-type": "text/markdown" },
    body: "\ufeff---\r\nname: disk\r\ndescription: Use when: disk is full\r\n---\r\nRun df.\r\n---\r\nThen du.\r\n",
  });
  expect(await response.json()).toMatchObject({
    name: "disk",
    description: "Use when: disk is full",
    enabled: true,
  });

  const { instructions, tools, results } = await ask(calling("load_skill", { name: "Disk" }));
  expect(instructions).toContain("- disk: Use when: disk is full");
  expect(instructions).not.toContain("Run df.");
  expect(tools).toEqual(["load_skill"]);
  expect(results).toEqual(["[The skill disk]\nRun df.\n---\nThen du.\n[That is the end.]"]);
  const { items } = await api.call("listAudit", { query: { kind: "settings.skill" } });
  expect(items.map(({ details }) => details)).toEqual([
    { change: "saved the skill", name: "disk" },
  ]);
});

test("allowed-tools grants nothing, and a skill that is off can be neither seen nor loaded", async () => {
  await upload({
    "a/SKILL.md": skill("disk").replace("\n---", "\nallowed-tools: run_command Bash(touch:*)\n---"),
    "a/scripts/check.sh": "df -h",
    "b/SKILL.md": skill("hidden"),
    "b/notes.md": "Private",
  });
  await flip("hidden", { enabled: false, alwaysOn: true });
  const { instructions, results } = await ask({
    calls: [
      { name: "disk" },
      { name: "disk", file: "./scripts/check.sh" },
      { name: "disk", file: "../b/notes.md" },
      { name: "hidden", file: "notes.md" },
    ].map((input) => ({ name: "load_skill", arguments: input })),
  });
  expect(instructions).not.toContain("hidden");
  expect(results).toEqual([
    expect.stringMatching(/loading one runs nothing\.\]\nscripts\/check\.sh\n/),
    "[scripts/check.sh of the skill disk, as text. Nothing was run.]\ndf -h\n[That is the end.]",
    "[failed] The skill disk has no such reference file. It has: scripts/check.sh",
    "[failed] There is no active skill of that name.",
  ]);
  expect(await active((await addPerson(rove, "member")).api)).toEqual(["disk"]);

  const chat = await startChat(rove);
  model.script(calling("load_skill", { name: "disk" }), { calls: [command("touch a")] });
  await chat.send("Go");
  expect((await chat.nextApproval()).status).toBe("pending");
  await chat.stop();
});

test.each([undefined, 40_000])(
  "a long body arrives whole, page by page, with a window of %s",
  async (contextTokens) => {
    await api.call("saveModel", { body: { ...rove.profile, name: "paged", contextTokens } });
    const body = Array.from({ length: 6000 }, (_, index) => `Step ${index} 🚀`).join("\n");
    await add(skill("long", body));
    const pages = [];
    model.script(calling("load_skill", { name: "long" }));
    model.fallback = (request) => {
      const [, page, offset] =
        /^.*\n([\s\S]*)\n\[(?:There is more.*offset (\d+).*|That is the end\.)\]$/.exec(
          lastResult(request),
        );
      pages.push(page);
      return offset ? calling("load_skill", { name: "long", offset: Number(offset) }) : "Done.";
    };
    await (await startChat(rove, "paged")).ask("Go");
    expect(pages.join("")).toBe(body);
  },
);

test("500 skills add little to a request, and the right one is still found and loaded", async () => {
  const none = await ask();
  const files = Array.from({ length: 499 }, (_, index) => [
    `skills/${index}/SKILL.md`,
    skill(
      `service-${index}-runbook`,
      `Restart ${index}.`,
      `Use when service ${index} fails its checks. ${"More words. ".repeat(30)}`,
    ),
  ]);
  await upload({
    ...Object.fromEntries(files),
    "skills/x/SKILL.md": skill("tls", "Call certbot.", "Use when a service's certificate expires"),
  });
  const many = await ask();
  expect(many.size - none.size).toBeLessThan(2000);
  expect(many.instructions).toContain("There are 500 skills");

  const { results } = await ask(
    calling("search_skills", { query: "service certificates expired" }),
    (request) => calling("load_skill", { name: /^- ([\w-]+)/.exec(lastResult(request))[1] }),
  );
  expect(results[1]).toContain("Call certbot.");

  for (const [kept, expected] of [
    [200, ", service-199-runbook, "],
    [30, "- service-29-runbook: Use when service 29 fails"],
  ]) {
    const names = (await active()).filter((name) => Number(name.split("-")[1]) >= kept);
    await api.call("removeSkills", { body: { names } });
    const fewer = await ask();
    expect(fewer.instructions).toContain(expected);
    expect(fewer.size - none.size).toBeLessThan(8000);
    expect(fewer.tools).toEqual(["load_skill", "search_skills"]);
  }
});

test("an always-on skill goes whole into the instructions, under a total that holds on every way in", async () => {
  const body = "Be kind. ".repeat(2000).trim();
  await upload({ "a.md": body, "b.md": body, "c.md": "Short." });
  const racing = await Promise.allSettled(["a", "b"].map((name) => flip(name, { alwaysOn: true })));
  expect(racing.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
  expect((await ask()).instructions.split(body)).toHaveLength(2);

  await flip("c", { alwaysOn: true, enabled: false });
  const { revision } = await get("c");
  for (const grow of [
    () => add(body, { name: "c" }),
    () => upload({ "c.md": body, "d.md": "New." }),
    () => api.call("editSkill", { params: { name: "c" }, body: { markdown: body, revision } }),
  ])
    await expect(grow()).rejects.toThrow("35,998 characters, over the limit of 32,000");
  expect(await active()).toEqual(["a", "b"]);
});

test("a skill in bundles is active while one of them is on, and removing a bundle activates nothing", async () => {
  await upload({ "a.md": "A", "b.md": "B", "c.md": "C" });
  const change = (name, body) => api.call("changeBundle", { params: { name }, body });
  await api.call("createBundle", { body: { name: "On call", skills: ["a", "b"] } });
  await api.call("createBundle", { body: { name: "ops", skills: ["b"] } });
  expect((await ask()).instructions).toContain("- a: A");
  await change("on-call", { enabled: false });
  expect((await ask()).instructions).toMatch(/\n\n- b: B\n- c: C\n\n/);
  await change("ops", { enabled: false });
  expect(await active()).toEqual(["c"]);
  await expect(change("ops", { add: ["c", "typo"] })).rejects.toThrow("no skill named typo");

  await api.call("removeBundle", { params: { name: "on-call" } });
  expect(await active()).toEqual(["c"]);
  await change("ops", { enabled: true });
  expect(await active()).toEqual(["b", "c"]);
});

test("replacing or renaming keeps switches, bundles and files, and nobody overwrites unawares", async () => {
  await upload({ "SKILL.md": skill("disk"), "notes.md": `Key: ${MODEL_KEY}` }).then(({ masked }) =>
    expect(masked).toEqual(["notes.md"]),
  );
  await add(skill("other"));
  await flip("disk", { enabled: false, alwaysOn: true });
  await api.call("createBundle", { body: { name: "ops", skills: ["disk"] } });
  const kept = { enabled: false, alwaysOn: true, bundles: ["ops"], fileCount: 1, replaced: true };
  const edit = (markdown, { revision }) =>
    api.call("editSkill", { params: { name: "disk" }, body: { markdown, revision } });

  const opened = await get("disk");
  const theirs = await add(skill("disk", "Theirs."));
  expect(theirs).toMatchObject(kept);
  await expect(edit(skill("disk", "Mine."), opened)).rejects.toThrow("Someone else has saved disk");
  await expect(edit(skill("other"), theirs)).rejects.toThrow("already a skill named other");
  await expect(add(skill("other"), { replace: "false" })).rejects.toThrow(
    "already a skill named other",
  );
  await expect(add(skill("other"), { name: "third" })).rejects.toThrow(
    "names this skill other, not third",
  );
  expect(await edit(skill("space"), theirs)).toMatchObject({ ...kept, name: "space" });
  expect(
    await api.call("getSkillFile", { params: { name: "space" }, query: { path: "notes.md" } }),
  ).toEqual({ text: "Key: [secret]" });

  await expect(
    upload({ "a/SKILL.md": skill("fine"), "b/SKILL.md": "---\nname: b\n" }),
  ).rejects.toThrow("b/SKILL.md, line 1: ");
  expect(await active()).toEqual(["other"]);
  expect((await upload({ "SKILL.md": skill("space") })).items).toMatchObject([
    { ...kept, fileCount: 0 },
  ]);
});

test("rove skills adds files, folders and zips, and switches, groups and removes them", async () => {
  const cli = cliFor(rove);
  const run = async (...args) => {
    const { code, stdout, stderr } = await cli.run("skills", ...args);
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    return stdout;
  };
  for (const [path, content] of Object.entries({
    "Disk/skill.md": "Run df.",
    'Disk/refs/é "1".md': "More.",
    "Disk/logo.png": Buffer.alloc(9),
    "Disk/.git/config": "Not this.",
    "on call.md": "Page \u001b[2Jsomeone.",
    "more.zip": zipSync({ "SKILL.md": strToU8(skill("zipped")) }),
  })) {
    mkdirSync(dirname(join(cli.home, path)), { recursive: true });
    writeFileSync(join(cli.home, path), content);
  }
  symlinkSync("../on call.md", join(cli.home, "Disk/outside.md"));
  symlinkSync(".", join(cli.home, "Disk/loop"));

  expect((await run("add", "Disk", "on call.md", "more.zip")).split("\n")).toEqual([
    "✓ Added disk, with 1 reference file.",
    "✓ Added on-call.",
    "✓ Added zipped.",
    "Left out Disk/logo.png. It is not UTF-8 text.",
    "Left out Disk/outside.md. This link leads to nothing inside the folder.",
    "",
  ]);
  expect(await run("show", "disk", 'refs/é "1".md')).toBe("More.");
  await run("bundle", "create", "ops", "disk");
  await Promise.all([
    run("bundle", "disable", "ops"),
    run("always-on", "On call"),
    run("remove", "zipped"),
  ]);
  expect((await run("list")).split("\n")).toEqual([
    "Name     State                Description",
    "disk     off with its bundle  Run df.",
    "on-call  always on            Page ⟨U+001B⟩[2Jsomeone.",
    "",
  ]);
});

test("rove skills takes text from stdin or an editor, and keeps what it could not save", async () => {
  const cli = cliFor(rove);
  const writing = cli.start("skills", "write", "disk");
  writing.child.stdin.end("Run df.\n");
  expect((await writing.exited).stdout).toBe("✓ Added disk.\n");

  // It opens frontmatter the first time, and mends that the second.
  writeFileSync(
    join(cli.home, "editor"),
    'if [ -e once ]; then echo "Run du." >"$1"; else touch once; echo --- >"$1"; fi',
  );
  cli.env.EDITOR = "sh editor";
  async function editAnswering(answer) {
    rmSync(join(cli.home, "once"), { force: true });
    const editing = cli.terminal("skills", "edit", "disk");
    await editing.see("SKILL.md, line 1: The frontmatter never ends.");
    await editing.see("Edit it again?");
    editing.enter(answer);
    await editing.exited;
    return editing.text();
  }
  cli.env.TMPDIR = cli.home;
  const [, kept] = /Your text is kept in (\S+)/.exec(await editAnswering("n"));
  expect(readFileSync(kept, "utf8")).toBe("---\n");
  expect(await editAnswering("y")).toContain("✓ Replaced disk.");
  expect((await get("disk")).markdown).toBe("Run du.\n");
});
