/** The cluster, the stand-ins and the people, with the record that they keep. */
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { wireName } from "../../../activities/tools/wire-name.ts";
import { createClient } from "../../../core/api/client.ts";
import { withProposals } from "../../proposals/support.ts";
import { startGitHub } from "../../support/github.ts";
import { mockTool, startMcpServer, textResult } from "../../support/mcp-server.ts";
import { type ModelRequest, startModelServer } from "../../support/model-server.ts";
import { addPerson, setRules } from "../../support/people.ts";
import { ADMIN, MODEL_KEY, SECRET, SETUP_SECRET, signIn } from "../../support/rove.ts";
import { startSlack } from "../../support/slack.ts";
import type { Event, Evidence, Execution, Message, Part, Place, Trial, Vote } from "../evidence.ts";
import { startCluster } from "./cluster.ts";
import type { Plan } from "./plans.ts";
import { answerProposer, saveCases } from "./proposals.ts";
import { addSchedules, answerRun } from "./schedules.ts";

export type World = Awaited<ReturnType<typeof startWorld>>;

const MCP_TOKEN = "desk-token-in-plain-words";

/** Faults that wait for their occasion: the next reply, vote, event or call. */
function createTraps() {
  const waiting = new Map<string, ((occasion: unknown) => void)[]>();
  return {
    set: <T>(name: string) =>
      new Promise<T>((resolve) => waiting.set(name, [...(waiting.get(name) ?? []), resolve])),
    spring(name: string, occasion?: unknown) {
      const resolve = waiting.get(name)?.shift();
      resolve?.(occasion);
      return resolve !== undefined;
    },
  };
}

export async function startWorld(
  root: string,
  undo: AsyncDisposableStack,
  dist: string,
  signal: AbortSignal,
) {
  const record = {
    messages: new Map<string, Message>(),
    votes: [] as Vote[],
    executions: new Map<string, Execution>(),
    events: new Map<string, Event>(),
    readers: [] as Evidence["readers"],
    streams: [] as Place[],
    expired: [] as string[],
    /** The words of conversations that went on after an erasure. */
    revived: new Set<string>(),
    promptsAfterErasure: [] as string[],
    finishedTurns: 0,
    hangUps: new Map<string, Plan["hangsUp"]>(),
    /** How sleeping calls and guards have been seen to end. */
    endings: new Set<string>(),
    trials: [] as Trial[],
  };
  const traps = createTraps();

  function answer({ messages }: ModelRequest) {
    const other = answerRun(messages) ?? answerProposer(record.trials, messages);
    if (other) return other;
    const asked = messages.findLast(({ role }) => role === "user");
    const label = asked.content.match(/(?<=Please do )mark\d+x\d+/g).at(-1);
    const message = record.messages.get(label);
    if (record.revived.has(message.word)) record.promptsAfterErasure.push(JSON.stringify(messages));
    const body = { message: `Failed on ${label} with the key ${MODEL_KEY}` };
    const failures = {
      overloaded: { error: { status: 503, body } },
      refused: { error: { status: 401, body } },
      "cut off": { text: "Done with something ", finishReason: null },
    };
    for (const [how, failure] of Object.entries(failures)) {
      if (!traps.spring(`model ${how}`)) continue;
      message.modelFailed = true;
      return failure;
    }
    if (!message.call || messages.at(-1).role === "tool")
      return { text: `Done with ${label} now.`, delayMs: message.stop ? 500 : 20 };
    const { gate, input } = message.call;
    const plain = "command" in input ? "run_command" : wireName(`desk/${gate}`);
    const name = message.guard ? "guarded_change" : plain;
    return { calls: [{ name, arguments: input }] };
  }
  const model = await startModelServer({ apiKey: MODEL_KEY, fallback: answer });
  undo.defer(model.close);

  const mcp = await startMcpServer(["allowed", "one", "two", "forbidden"].map((n) => mockTool(n)));
  mcp.answer = async ({ arguments: input, request, response }) => {
    const label = String(input.text);
    const hangsUp = record.hangUps.get(label);
    if (hangsUp !== "before")
      record.executions.set(`call ${mcp.calls.length}`, { label, at: Date.now(), input });
    if (hangsUp || traps.spring("MCP answer")) return void response.destroy();
    await sleep(200);
    return textResult(`Noted ${label} for ${request.headers.authorization}`);
  };

  const slack = await startSlack();
  for (const name of ["Asker", "First", "Second"])
    slack.users.set(`U_${name.toUpperCase()}`, { name });
  slack.channels.set("C_OPS", { name: "ops", kind: "private" });

  const github = await startGitHub();
  const standIns = { ROVE_SLACK_API_URL: slack.apiUrl, ...github.env };
  const cluster = await startCluster(root, undo, dist, standIns);
  const { url } = cluster.apis[0];
  await createClient(url).call("setUp", { body: { ...ADMIN, setupSecret: SETUP_SECRET } });
  const browser = createClient(url, { cookie: await signIn(url), origin: url });
  const { token } = await browser.call("createToken", { body: { name: "Faults" } });
  const api = createClient(url, { authorization: `Bearer ${token}` });
  const rove = { url, api };
  const people = {
    admin: { name: ADMIN.name, token },
    member: await addPerson(rove, "member"),
    approvers: [await addPerson(rove, "approver"), await addPerson(rove, "approver")],
  };
  const { baseUrl } = model;
  await api.call("saveModel", {
    body: { name: "scripted", kind: "openai", baseUrl, model: model.model, apiKey: MODEL_KEY },
  });
  await api.call("addMcpServer", { body: { name: "desk", url: mcp.url, token: MCP_TOKEN } });
  const twoPeople = { decision: "ask", approvals: 2, selfApproval: false };
  await setRules(
    rove,
    ...["mktemp", "printf", "sleep"].map((word) => ({ command: [word], decision: "allow" })),
    { command: ["pwd"], ...twoPeople },
    { command: ["false"], decision: "deny" },
    { tool: "desk/allowed", decision: "allow" },
    { tool: "desk/two", ...twoPeople },
    { tool: "desk/forbidden", decision: "deny" },
  );
  slack.install((await api.call("getSlackManifest", { query: { mode: "http" } })).manifest);
  const { botToken, signingSecret } = slack;
  await api.call("saveSlack", {
    body: {
      ...{ enabled: true, botToken, signingSecret, allowDM: false, allowedChannels: ["C_OPS"] },
      allowedUsers: [...slack.users.keys()],
      adminUsers: ["U_FIRST", "U_SECOND"],
    },
  });

  const proposals = withProposals(rove, github);
  const repo = await proposals.setUp();
  await saveCases(api);
  const schedules = await addSchedules(api);

  /** Notes the marker files in a conversation's folders, or in all. Gives the worker that has `label`'s. */
  async function noteMarkers(conversationId = "", label = "") {
    let holder: (typeof cluster.workers)[number] | undefined;
    for (const worker of cluster.workers) {
      const work = join(worker.dataDir, "work");
      const folders = (await readdir(work)).filter((name) => name.startsWith(conversationId));
      for (const owner of folders) {
        const folder = join(work, owner);
        for (const name of await readdir(folder).catch(() => [])) {
          const file = await stat(join(folder, name)).catch(() => undefined);
          const execution = file && {
            label: name.split(".")[0],
            part: name.match(/\.(check|undo)\./)?.[1] as Part | undefined,
            conversationId: owner.slice(0, 36),
            // A file's time comes from a clock that may be a tick behind.
            at: file.mtimeMs + 20,
          };
          if (execution) record.executions.set(join(folder, name), execution);
          if (execution?.label === label) holder = worker;
        }
      }
    }
    return holder;
  }

  async function noteEvents(conversationId: string | null = null) {
    const rows = await cluster.sql(
      `select conversation_id, seq, position::integer, created_at, data from events
       where $1::uuid is null or conversation_id = $1`,
      [conversationId],
    );
    for (const { conversation_id: conversationId, seq, position, created_at, data } of rows) {
      const place = { conversationId, seq, position, at: created_at.getTime() };
      record.events.set(`${conversationId} ${seq}`, { ...data, ...place });
    }
  }

  const secrets = [
    ...[MODEL_KEY, MCP_TOKEN, botToken, signingSecret, SECRET, cluster.databasePassword],
    ...[proposals.token, schedules.secret],
  ];
  return {
    ...{ cluster, model, mcp, slack, people, secrets, record, traps, signal },
    ...{ github, repo, schedules, noteMarkers, noteEvents },
    wait: (ms: number) => sleep(ms, undefined, { signal }),
  };
}
