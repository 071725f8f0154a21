/** A platform team's Rove after a few weeks of use, for the tour. */
import { expect } from "vitest";
import { pdfOf, RUNBOOK } from "../knowledge/documents.ts";
import { crates } from "../plugins/crates.ts";
import { withProposals } from "../proposals/support.ts";
import { seed, sweepNow } from "../retention/support.ts";
import { FAR_OFF } from "../schedules/support.ts";
import { approve, deny, startChat } from "../support/chat.ts";
import type { GitHub } from "../support/github.ts";
import { mockTool, startMcpServer } from "../support/mcp-server.ts";
import { command } from "../support/model-server.ts";
import { startProvider } from "../support/oidc.ts";
import { addPerson, type Colleague, setRules } from "../support/people.ts";
import { installPlugin, manifestOf, preparePlugin } from "../support/plugins.ts";
import { eventually, type Rove } from "../support/rove.ts";
import type { Slack } from "../support/slack.ts";

export async function fillRove(rove: Rove, github: GitHub, slack: Slack) {
  await addModels(rove);
  const { team, invitation } = await addPeople(rove);
  await addPolicy(rove);
  await addMcpServers(rove);
  await addSkills(rove);
  await addSlack(rove, slack);
  await addUsage(rove, team);
  await addRetention(rove, team);
  const made = {
    invitation,
    document: await addDocuments(rove),
    plugin: await addPlugins(rove, github),
    proposal: await addProposal(rove, github),
    schedule: await addSchedules(rove),
    conversation: await addConversations(rove, team),
  };
  // Last, or the proposal would have to pass it.
  await addCase(rove);
  return made;
}

function addCase({ api }: Rove) {
  const recordings = [{ tool: "run_command", input: { command: "df -h /" }, output: "/ 97%" }];
  const asked = { model: "Everyday", prompt: "Is the disk full?", recordings };
  const expected = { toolsCalled: ["run_command"], textPresent: ["97%"] };
  return api.call("saveCase", { body: { name: "Notices a full disk", ...asked, ...expected } });
}

async function addModels({ api, profile }: Rove) {
  const large = { contextTokens: 200_000, images: true, prices: { input: 3, output: 15 } };
  await api.call("saveModel", { body: { ...profile, ...large, name: "Everyday" } });
  await api.call("saveModel", { body: { ...profile, contextTokens: 32_000, name: "In-house" } });
  const text =
    "We run a payments platform on Kubernetes, in two regions.\n\nLook before you change anything, and name the cluster in every command.";
  await api.call("setInstructions", { body: { text } });
}

async function addPeople(rove: Rove) {
  const { api } = rove;
  const team = await Promise.all([
    addPerson(rove, "approver", "On Call"),
    addPerson(rove, "member", "Database Reliability Engineer"),
    addPerson(rove, "member", "Contractor"),
  ]);
  await api.call("deactivate", { params: team[2] });
  await api.call("saveSso", { body: (await startProvider(rove)).settings });
  for (const name of ["Deploy pipeline", "Laptop"])
    await api.call("createToken", { body: { name } });
  const body = { email: "new-starter@example.com", role: "member" } as const;
  return { team, invitation: new URL((await api.call("invite", { body })).url).hash };
}

function addPolicy(rove: Rove) {
  return setRules(
    rove,
    { name: "Disk space", command: ["df"], decision: "allow" },
    {
      name: "Deletes",
      command: ["kubectl", "delete"],
      decision: "ask",
      approvals: 2,
      expiresIn: "4h",
      reason: "Deleting from a cluster needs two people",
    },
    { command: ["terraform", "destroy"], decision: "deny", reason: "Use the pipeline" },
    { tool: "tracker/search_*", decision: "allow" },
  );
}

async function addMcpServers({ api }: Rove) {
  const tracker = await startMcpServer([
    mockTool("search_issues", {
      description: "Finds issues by their words, state or assignee.",
      annotations: { readOnlyHint: true },
    }),
    mockTool("create_issue", {
      description: "Opens an issue in a project.",
      inputSchema: { type: "object" },
    }),
    mockTool("delete_project", { description: "Deletes a project with all of its issues." }),
  ]);
  const params = await api.call("addMcpServer", {
    body: { name: "tracker", url: tracker.url, token: "a-token-for-the-tracker" },
  });
  await api.call("switchMcpTools", { params, body: { names: ["delete_project"], enabled: false } });
  const args = ["-e", "console.error('GRAFANA_URL is not set')"];
  await api.call("addMcpServer", { body: { name: "dashboards", command: process.execPath, args } });
}

const SKILLS = {
  "free-disk-space": "Use when a disk is nearly full, to find what can safely be deleted.",
  "house-style": "Use for anything that customers will read.",
  "renew-certificate": "Use when a TLS certificate is about to expire, or already has.",
  "roll-back-deploy":
    "Use when errors or latency rise after a deploy. Covers both regions, and when a migration rules a rollback out.",
};

async function addSkills({ api }: Rove) {
  for (const [name, description] of Object.entries(SKILLS)) {
    const steps = "1. Say what you are about to do.\n2. Look before you change anything.";
    const markdown = `---\nname: ${name}\ndescription: ${description}\n---\n\n${steps}\n`;
    await api.call("addSkill", { file: new Blob([markdown]) });
  }
  await api.call("switchSkills", { body: { names: ["house-style"], alwaysOn: true } });
  const skills = ["free-disk-space", "roll-back-deploy"];
  await api.call("createBundle", { body: { name: "on-call", skills } });
}

async function addDocuments({ api }: Rove) {
  const files = {
    "runbooks/payments.md": RUNBOOK,
    "policies/on-call.md": "# Being on call\n\nAnswer a page within five minutes.",
    "contracts/hosting-agreement-signed.pdf": pdfOf([""]),
  };
  for (const [path, content] of Object.entries(files))
    await api.call("uploadDocument", { query: { path }, file: new Blob([content]) });
  return eventually(async () => {
    const { items } = await api.call("listDocuments", { query: {} });
    expect(items.filter(({ status }) => status === "waiting")).toEqual([]);
    return items.find(({ path }) => path.startsWith("runbooks")).id;
  });
}

async function addPlugins(rove: Rove, github: GitHub) {
  const desk = manifestOf("desk", "1.0.0", {
    description: "Triage for the support desk.",
    skills: [{ name: "triage", markdown: "Sort new tickets by urgency." }],
    settings: [{ key: "team", label: "Team", type: "text", required: true }],
  });
  await installPlugin(rove, github, desk, { values: { team: "Support" } });
  const instructions = "Give the ticket's number in every answer.";
  const { id } = await preparePlugin(rove, github, { ...desk, version: "1.1.0", instructions });
  await installPlugin(rove, github, crates());
  const [{ pluginId }] = (await rove.api.call("listPages")).items;
  const input = { items: 120, perCrate: 24 };
  await rove.api.call("runAction", { body: { pluginId, action: "count", input } });
  return id;
}

async function addProposal(rove: Rove, github: GitHub) {
  const { setUp, propose } = withProposals(rove, github);
  const proposal = await propose(await setUp(), { title: "Free a full disk" });
  await proposal.approve("publish");
  await proposal.waiting("review");
  return proposal.id;
}

async function addSlack({ api }: Rove, slack: Slack) {
  slack.users.set("U01ONCALL", { name: "On Call" });
  slack.channels.set("C01OPS", { name: "ops", kind: "public" });
  slack.install((await api.call("getSlackManifest", { query: { mode: "socket" } })).manifest);
  const { botToken, appToken } = slack;
  const access = { allowedUsers: ["U01ONCALL", "U02SUPPORT"], allowedChannels: ["C01OPS"] };
  await api.call("saveSlack", { body: { enabled: true, botToken, appToken, ...access } });
  await eventually(async () =>
    expect((await api.call("getSlack")).status.socket.connected).toBe(true),
  );
}

/** Every day of this month and the last, so that the chart is full on any date. */
async function addUsage({ api, sql }: Rove, [onCall, engineer]: Colleague[]) {
  const uses = [
    [(await api.call("getMe")).id, "cli", "Everyday", 3],
    [onCall.id, "slack", "Everyday", 5],
    [engineer.id, "web", "In-house", 2],
  ];
  for (const values of uses) {
    await sql(
      `insert into usage
       select day, $1, $2, $3, size * 4, size * 90000, size * 6000, size * 0.36, 0, 0
       from generate_series(date_trunc('month', now()) - interval '1 month', now(), '1 day') day,
         lateral (select $4 * (1 + extract(day from day)::int * 3 % 7) as size) sized`,
      values,
    );
  }
  const people = { [engineer.id]: { tokens: 900_000 } };
  await api.call("setBudgets", {
    body: { overall: { cost: 2000 }, perPerson: { cost: 400 }, people },
  });
}

async function addRetention(rove: Rove, [onCall, engineer]: Colleague[]) {
  const body = { scope: "person", target: onCall.id, reason: "Outage inquiry" } as const;
  await rove.api.call("placeHold", { body });
  for (const { id } of [onCall, engineer]) await seed(rove, { days: 40, author: id });
  await sweepNow(rove);
  await seed(rove, { days: 20, author: engineer.id });
}

async function addSchedules({ api, model }: Rove) {
  await api.call("createTrigger", { body: { name: "Pager alerts", prompt: "Find the cause." } });
  const prompt = "Check which certificates expire in the next 30 days.";
  const { id } = await api.call("createSchedule", {
    body: { name: "Certificates", prompt, cron: FAR_OFF, timeZone: "Europe/Berlin" },
  });
  model.script("Only the one for the status page, in 19 days.");
  await api.call("runSchedule", { params: { id } });
  await eventually(async () =>
    expect((await api.call("getSchedule", { params: { id } })).lastRun.status).toBe("answered"),
  );
  return id;
}

const FINDINGS = `The disk is fine, so the errors come from the **payments** pods.

| Pod | Restarts | Last exit |
| --- | ---: | --- |
| \`payments-7d9f8c6b5-x2k4q\` | 14 | Out of memory |
| \`payments-7d9f8c6b5-m8w1z\` | 0 | |

To stop it from happening again, raise the limit:

\`\`\`yaml
resources:
  limits:
    memory: 1Gi # It was 512Mi, which the nightly reconciliation now exceeds in both regions.
\`\`\``;

/** Gives one with an allowed call, an answer, a denied request and a waiting one. */
async function addConversations(rove: Rove, [onCall, engineer]: Colleague[]) {
  const { api, model } = rove;
  const issue = { title: "Payments pods run out of memory", fields: { project: "OPS" } };
  model.script({ calls: [{ name: "tracker__create_issue", arguments: issue }] }, "It is filed.");
  const filing = await startChat(engineer);
  const filed = await filing.send("File an issue for the restarts");
  await approve(onCall.web, await filing.nextApproval());
  await filing.finished(filed);

  const chat = await startChat(rove);
  model.script({ calls: [command("df -h /")] }, FINDINGS);
  await chat.ask("Checkout is throwing errors. Is the disk full?");
  const reason = "The pod is stuck restarting.";
  const remove = (what: string) => ({
    calls: [command(`kubectl delete ${what} --namespace payments`, { reason })],
  });
  model.script(remove("pods --all"), remove("pod payments-7d9f8c6b5-x2k4q"));
  await chat.send("Restart it");
  await deny(api, await chat.nextApproval(), "Only the one that is stuck");
  await approve(onCall.web, await chat.nextApproval());
  return chat.id;
}
