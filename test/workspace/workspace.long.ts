import "./trees.ts";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { serverAt } from "../../cli/connect.ts";
import { lendWorkspace } from "../../cli/workspace/lend.ts";
import { generateResume } from "../../cli/workspace/resume.ts";
import {
  attachWorkspace,
  listWorkspaceConversations,
  openWorkspace,
} from "../../cli/workspace/workspace.ts";
import { REGISTER_MESSAGE } from "../../core/projects.ts";
import { RESUME_TASK } from "../../core/resume-request.ts";
import { age, columnsWith, sweepNow } from "../retention/support.ts";
import { startChat } from "../support/chat.ts";
import { cliFor } from "../support/cli.ts";
import { silence } from "../support/model-server.ts";
import { addPerson, setRules } from "../support/people.ts";
import { eventually, MODEL_KEY, startRove } from "../support/rove.ts";
import { BASE, commitIn, git, newTree, plant } from "./trees.ts";

const rove = await startRove();
const { model } = rove;

const serverFor = ({ token }) => serverAt(rove.url, token);
const call = (name: string, input = {}) => ({ name, arguments: input });
const offered = () => model.requests.at(-1).tools.map((tool) => tool.function.name);
const system = () => model.requests.at(-1).messages[0].content;
const waitingCall = () =>
  eventually(async () => expect(await rove.sql("select from workspace_calls")).toHaveLength(1));

/** A conversation in the folder, with a terminal unless `lends` is false. */
async function chatIn(folder: string, { person = rove, lends = true } = {}) {
  const [server, workspace, chat] = [
    serverFor(person),
    await openWorkspace(folder),
    await startChat(person),
  ];
  await attachWorkspace(server, chat.id, workspace);
  function lend(through = server) {
    const stop = new AbortController();
    const lending = lendWorkspace(through, chat.id, workspace, stop.signal);
    onTestFinished(() => {
      stop.abort();
      return lending;
    });
  }
  if (lends) lend();
  /** Has the model make these calls, and gives their results. */
  async function use(...calls) {
    model.script({ calls }, "Done");
    await chat.ask(REGISTER_MESSAGE);
    return (await chat.results()).slice(-calls.length);
  }
  return { ...chat, server, workspace, lend, use };
}

async function register(person, folder: string, report: string) {
  const chat = await chatIn(folder, { person });
  await chat.use(call("prepare_project", { path: "." }), call("save_project_report", { report }));
  return chat;
}

describe("a workspace", () => {
  test("gives its tools and instructions to its own conversations alone", async () => {
    const folder = newTree({ "AGENTS.md": "Say ahoy.", "src/a.ts": "let a;" });
    const chat = await chatIn(folder);
    const [tools, ...results] = await chat.use(
      call("list_tools"),
      call("list_directory", { path: "." }),
      call("read_file", { path: "src/a.ts" }),
      call("search_files", { query: "LET" }),
      call("search_files", { pattern: "LET" }),
      call("search_files", { text: "LET" }),
      call("read_file", { path: "../x" }),
    );
    expect(results).toEqual([
      { status: "succeeded", output: "AGENTS.md\nsrc/" },
      { status: "succeeded", output: "let a;" },
      ...Array(3).fill({ status: "succeeded", output: "src/a.ts:1: let a;\n" }),
      { status: "failed", output: expect.stringContaining('".."') },
    ]);
    expect(await chat.eventsOf("approval.changed")).toEqual([]);
    expect(system()).toContain("Say ahoy.");
    expect(offered()).toContain("read_file");
    for (const { function: tool } of model.requests.at(-1).tools)
      expect(tools.output).toMatch(
        new RegExp(`^${tool.name}: .*\nArguments: \\{.*"properties".*\\}$`, "m"),
      );

    await attachWorkspace(
      chat.server,
      chat.id,
      await openWorkspace(plant(folder, { "ROVEN.md": "Say hello." })),
    );
    await chat.ask("Again");
    expect(system()).toContain("Say hello.");
    expect(system()).not.toContain("ahoy");
    await expect(
      attachWorkspace(chat.server, chat.id, await openWorkspace(newTree())),
    ).rejects.toThrow("another workspace");

    const plain = await startChat(rove);
    model.script(
      {
        calls: [
          call("list_tools"),
          call("list_tools", { query: "read file" }),
          call("list_project"),
        ],
      },
      "Done",
    );
    await plain.ask("Go");
    expect(JSON.stringify(model.requests.at(-1))).not.toMatch(/read_file|workspace/);
    expect(model.requests.at(-1).messages.at(-1).content).toContain("Unknown tool");
  });

  test("shows the model a whole page of 50 KiB, and stores no secret from it", async () => {
    const text = `${MODEL_KEY} ${Array.from({ length: 20_000 }, (_, index) => index).join(" ")}`;
    const chat = await chatIn(newTree({ big: text, "ROVEN.md": MODEL_KEY }));
    await chat.use(call("read_file", { path: "big" }));
    const page = text.slice(0, 51_200).replace(MODEL_KEY, "[secret]");
    expect(model.requests.at(-1).messages.at(-1).content).toBe(
      `<untrusted>\n${page}\n[Bytes 0 to 51200 of ${text.length}. Continue with offset 51200.]\n</untrusted>`,
    );
    expect(await columnsWith(rove, MODEL_KEY)).toEqual([]);
  });

  test("gives a small model smaller pages, and those whole", async () => {
    await rove.api.call("saveModel", {
      body: { ...rove.profile, name: "small", contextTokens: 8000 },
    });
    const chat = await chatIn(newTree({ big: "a".repeat(60_000) }));
    await rove.api.call("switchModel", { params: chat.params, body: { model: "small" } });
    await chat.use(call("read_file", { path: "big" }));
    const [, page, next] = /^<untrusted>\n(a+)\n\[.*offset (\d+)/.exec(
      model.requests.at(-1).messages.at(-1).content,
    );
    expect(page.length).toBe(Number(next));
    expect(page.length).toBeLessThan(10_000);
  });

  test("is still closed by a deny rule and by the freeze", async () => {
    const chat = await chatIn(newTree({ a: "text" }));
    await setRules(rove, { tool: "read_file", decision: "deny" });
    expect(await chat.use(call("read_file", { path: "a" }))).toMatchObject([{ status: "denied" }]);
    await setRules(rove);
    await rove.api.call("setFreeze", { body: { frozen: true } });
    expect(await chat.use(call("list_directory"))).toMatchObject([{ status: "denied" }]);
    await rove.api.call("setFreeze", { body: { frozen: false } });
  });

  test("ends a call whose terminal falls silent, and the conversation goes on when one is back", async () => {
    const chat = await chatIn(newTree({ a: "text" }), { lends: false });
    const params = { id: chat.id, key: chat.workspace.key };
    const suspended = await rove.api.open("followWorkspaceCalls", { params });
    const unanswered = chat.use(call("read_file", { path: "a" }));
    await waitingCall();
    await rove.sql("update workspace_calls set heard_at = now() - interval '4.5 seconds'");
    expect(await unanswered).toEqual([
      { status: "failed", output: expect.stringContaining("not connected") },
    ]);
    await suspended.body.cancel();

    // Two terminals connect only after the call was made, one of them through another replica.
    const replica = await rove.startReplica();
    const answered = chat.use(call("read_file", { path: "a" }));
    await waitingCall();
    chat.lend(serverAt(replica.url, rove.token));
    expect(await answered).toEqual([{ status: "succeeded", output: "text" }]);
    chat.lend();
    expect(await chat.use(call("list_directory"))).toEqual([{ status: "succeeded", output: "a" }]);
    expect(await chat.results()).toHaveLength(3);
    expect(await rove.sql("select from workspace_calls")).toEqual([]);
    await replica.stop();
  });

  test("waits for a terminal that says it is at work, and takes the first answer alone", async () => {
    const chat = await chatIn(newTree(), { lends: false });
    const results = chat.use(call("list_directory"));
    await waitingCall();
    const [{ id: callId }] = await rove.sql(
      "update workspace_calls set heard_at = '3000-01-01' returning call_id as id",
    );
    const params = { id: chat.id, key: chat.workspace.key, callId };
    const tell = (body) => rove.api.call("answerWorkspaceCall", { params, body });
    await tell({});
    expect(
      await rove.sql("select from workspace_calls where heard_at < now() and answer is null"),
    ).toHaveLength(1);
    for (const text of ["first", "second"])
      await tell({ answer: { status: "succeeded", pieces: [{ text }] } });
    expect(await results).toEqual([{ status: "succeeded", output: "first" }]);
  });

  test("lists its person's conversations, the latest first, until they expire", async () => {
    const folder = newTree({ "ROVEN.md": "Marker-of-instructions" }, "marker-of-folder");
    const [first, second, other] = [
      await chatIn(folder),
      await chatIn(folder),
      await chatIn(newTree()),
    ];
    const colleague = await chatIn(folder, { person: await addPerson(rove, "member") });
    await chatIn(folder, { lends: false }).then(({ params }) =>
      rove.api.call("deleteConversation", { params }),
    );
    for (const chat of [second, first, other, colleague]) await chat.ask("Hello");
    const listed = async () =>
      (await listWorkspaceConversations(first.server, first.workspace)).map(({ id }) => id);
    expect(await listed()).toEqual([first.id, second.id]);

    for (const { id } of [first, second, colleague]) await age(rove, id, 100);
    await sweepNow(rove);
    expect(await listed()).toEqual([]);
    expect(await columnsWith(rove, "marker-of-")).toEqual([]);
  });
});

describe("projects", () => {
  test("are registered, refreshed and kept apart, and only their person has them", async () => {
    const person = await addPerson(rove, "member");
    const [one, two] = [newTree({}, "app"), newTree({}, "app")].sort();
    commitIn(one, "https://me:hunter2@example.com/app.git");
    const chat = await chatIn(one, { person });
    const early = await chat.use(
      call("prepare_project", { path: two }),
      call("save_project_report", { report: "x" }),
    );
    expect(early).toMatchObject([{ status: "failed" }, { status: "failed" }]);
    expect((await person.api.call("listProjects")).items).toEqual([]);

    await register(person, newTree({}, "Zoo"), "Animals");
    await register(person, one, "Old");
    await register(person, two, "Second");
    const { items } = await person.api.call("listProjects");
    git(one, "commit", "--allow-empty", "-m", "Another");
    // A registration that stops halfway leaves the report with the commit that it describes.
    expect(await chat.use(call("prepare_project"))).toMatchObject([{ status: "succeeded" }]);
    expect((await person.api.call("listProjects")).items).toEqual(items);
    await register(person, one, "New");
    expect((await person.api.call("listProjects")).items).toMatchObject([
      {
        path: one,
        report: "New",
        remote: "https://example.com/app.git",
        commit: git(one, "rev-parse", "HEAD"),
      },
      { path: two, report: "Second", remote: null, commit: null },
      { name: "Zoo" },
    ]);
    expect(
      await chat.use(call("list_project"), call("list_project", { name: "zoo" })),
    ).toMatchObject([
      { output: `app (${one})\napp (${two})\nZoo` },
      { output: expect.stringMatching(/\n\nAnimals$/) },
    ]);
    expect(await columnsWith(rove, "hunter2")).toEqual([]);
    expect((await rove.api.call("listProjects")).items).toEqual([]);
    const [{ id }] = (await person.api.call("listProjects")).items;
    await expect(rove.api.call("deleteProject", { params: { id } })).rejects.toThrow(
      "no such project",
    );

    const cli = cliFor({ url: rove.url, token: person.token });
    const [listed, shown, unclear] = await Promise.all([
      cli.run("projects"),
      cli.run("projects", "show", one),
      cli.run("projects", "delete", "app", "--yes"),
    ]);
    expect(listed.stdout).toMatch(/app .*\n.* app .*\n.* Zoo /);
    expect(shown.stdout).toMatch(/Remote +https:\/\/example.com\/app.git\n.*\n\nNew\n$/s);
    expect(unclear).toMatchObject({ code: 1, stderr: expect.stringContaining("Several projects") });
    expect((await cli.run("projects", "delete", id.slice(0, 8), "--yes")).code).toBe(0);
    expect((await person.api.call("listProjects")).items).toMatchObject([
      { path: two },
      { name: "Zoo" },
    ]);
  });

  test("outlive their conversation, and go with a leaver who is under no hold", async () => {
    const person = await addPerson(rove, "member");
    const params = { id: person.id };
    await age(rove, (await register(person, newTree(), "Marker-of-report")).id, 100);
    await sweepNow(rove);
    expect(await columnsWith(rove, "marker-of-report")).toEqual(["projects.report"]);
    await rove.sql("update people set active = false where id = $1", [person.id]);
    await rove.sql(
      "insert into holds (scope, person_id, reason, placed_by) values ('person', $1, 'a', $1)",
      [person.id],
    );
    await rove.api.call("eraseConversationsOf", { params });
    expect(await columnsWith(rove, "marker-of-report")).toEqual(["projects.report"]);
    await rove.sql("delete from holds");
    await rove.api.call("eraseConversationsOf", { params });
    expect(await columnsWith(rove, "marker-of-report")).toEqual([]);
  });
});

describe("a résumé", () => {
  const jobDescription = "Marker-of-job: we need Kubernetes.";
  const never = new AbortController().signal;
  const RESUMES = join(BASE, "home", "rove-data", "resumes");

  async function applicant() {
    const person = await addPerson(rove, "member");
    await register(
      person,
      newTree({ "ROVEN.md": "Rhyme." }, "ledger"),
      "A Python service with 12 endpoints.",
    );
    model.reset();
    return {
      ...person,
      generate: (signal = never) => generateResume(serverFor(person), { jobDescription }, signal),
    };
  }

  test("needs a summary before any model call", async () => {
    const person = await addPerson(rove, "member");
    await (await chatIn(newTree(), { person })).use(call("prepare_project", { path: "." }));
    model.reset();
    await expect(generateResume(serverFor(person), { jobDescription }, never)).rejects.toThrow(
      "no project summaries",
    );
    expect(model.requests).toEqual([]);
  });

  test("is asked for with the job description and the summaries alone, and then corrected", async () => {
    await rove.sql("update installation set instructions = 'Speak like a pirate.'");
    const { generate, id } = await applicant();
    model.script(
      "- Ran 12 endpoints on Kubernetes, 40% faster",
      "```markdown\n- Wrote 12 endpoints in Python\n```",
    );
    const { path, flags } = await generate();

    const asked = [
      { role: "system", content: RESUME_TASK },
      {
        role: "user",
        content: `<job_description>\n${jobDescription}\n</job_description>\n\n<project_summary>\n# ledger\n\nA Python service with 12 endpoints.\n</project_summary>`,
      },
    ];
    const frame = { model: model.model, stream: true, stream_options: { include_usage: true } };
    expect(model.bodies.map((body) => JSON.parse(body))).toEqual([
      { ...frame, messages: asked },
      {
        ...frame,
        messages: [
          ...asked,
          { role: "assistant", content: "- Ran 12 endpoints on Kubernetes, 40% faster" },
          { role: "user", content: expect.stringContaining("contains these: 40%; Kubernetes.") },
        ],
      },
    ]);
    expect(flags).toEqual([]);
    expect(path.replace(/[\da-f-]{36}\.md$/, "ID.md")).toBe(join(RESUMES, "ID.md"));
    expect(readFileSync(path, "utf8")).toBe("- Wrote 12 endpoints in Python\n");
    expect(statSync(path).mode & 0o077).toBe(0);
    expect(await columnsWith(rove, "marker-of-job")).toEqual([]);
    // Two of the four were for registering.
    expect(
      await rove.sql("select requests::integer from usage where person_id = $1", [id]),
    ).toEqual([{ requests: 4 }]);
  });

  test("is flagged where two corrections did not help, and outlasts a provider's fault", async () => {
    const { generate } = await applicant();
    model.script({
      error: { status: 429, body: { message: "Slow down" }, headers: { "retry-after": "0" } },
    });
    model.fallback = "- Ran it on Kubernetes";
    const { path, flags } = await generate();
    expect(model.requests).toHaveLength(4);
    expect(flags).toEqual(["Kubernetes"]);
    expect(readFileSync(path, "utf8")).toMatch(/^> \*\*Unverified.*: Kubernetes\.\n\n- Ran it/);
  });

  test("leaves no file and no job description when it fails, is over budget or is stopped", async () => {
    const { generate, id } = await applicant();
    const files = readdirSync(RESUMES);
    model.script({ text: "- Wrote", finishReason: "length" }, { text: [silence] });
    await expect(generate()).rejects.toThrow("cut off");

    const stop = new AbortController();
    const stopped = generate(stop.signal);
    await eventually(() => expect(model.requests).toHaveLength(2));
    stop.abort();
    expect(await stopped).toBeUndefined();

    await rove.api.call("setBudgets", {
      body: { overall: {}, perPerson: {}, people: { [id]: { tokens: 1 } } },
    });
    await expect(generate()).rejects.toThrow("budget");
    expect(model.requests).toHaveLength(2);
    expect(readdirSync(RESUMES)).toEqual(files);
    expect(await columnsWith(rove, "marker-of-job")).toEqual([]);
  });

  test("is finished after a crash, and deleted if nobody comes for it", async () => {
    const { api } = await applicant();
    const [params, abandoned] = [{ id: crypto.randomUUID() }, crypto.randomUUID()];
    await rove.kill();
    // As if the server had died between storing each and telling Temporal.
    await rove.sql(
      `insert into resumes (id, person_id, channel, job_description, created_at)
       select given.id, person_id, 'cli', $3, now() - given.age from (select person_id from projects order by updated_at desc limit 1) latest,
         (values ($1::uuid, interval '0'), ($2, interval '61 minutes')) given (id, age)`,
      [params.id, abandoned, jobDescription],
    );
    model.script("- Wrote it in Python");
    await rove.start();
    await eventually(async () =>
      expect(await rove.sql("select id, job_description from resumes")).toEqual([
        { ...params, job_description: null },
      ]),
    );
    expect(await api.call("getResume", { params })).toEqual({
      status: "written",
      markdown: "- Wrote it in Python",
      flags: [],
    });
    await expect(rove.api.call("getResume", { params })).rejects.toThrow("no such résumé");
  });
});
