import { expect } from "vitest";
import type { Client } from "../../core/api/client.ts";
import { approve, type Chat, startChat } from "../support/chat.ts";
import { type Files, type GitHub, type Repo, WORKFLOW_PATH } from "../support/github.ts";
import { manifestOf } from "../support/plugins.ts";
import { eventually, type Rove } from "../support/rove.ts";

export const WEBHOOK_SECRET = "a webhook secret for the tests";

export const skillOf = (name: string, body = "Run df -h.") =>
  `---\nname: ${name}\ndescription: Use when a disk is full\n---\n${body}\n`;

export const draftOf = (skillName: string, more = {}) => ({
  title: `Remember ${skillName}`,
  summary: "How we free a full disk.",
  bullets: ["Look before deleting"],
  skillName,
  skillContent: skillOf(skillName),
  rationale: "It comes up every month.",
  validation: "Ask about a full disk.",
  ...more,
});

export type Tracked = Awaited<ReturnType<ReturnType<typeof withProposals>["propose"]>>;

export function withProposals(rove: Rove, github: GitHub) {
  const token = github.createToken();
  let count = 0;

  /** A new repository with a plugin of its own, and settings that name it. */
  async function setUp({
    merge = false,
    approved = true,
    manifest = {},
    files,
    facts = {},
  }: Options = {}) {
    const id = `kit${++count}`;
    const usual = {
      "README.md": "Skills",
      [WORKFLOW_PATH]: "on: push",
      "rove-plugin.json": JSON.stringify(manifestOf(id, "1.0.0", manifest)),
    };
    const repo = github.createRepo(`acme/${id}`, {
      ...facts,
      private: true,
      files: files === null ? undefined : { ...usual, ...files },
    });
    const body = { repo: repo.name, token, merge, webhookSecret: WEBHOOK_SECRET };
    await rove.api.call("saveProposalSettings", { body });
    if (approved)
      await rove.api.call("setPluginSource", { body: { repo: repo.name, approved, token } });
    return Object.assign(repo, { id, skill: `${id}-disks` });
  }

  async function callTool(chat: Chat, name: string, input: object) {
    rove.model.script({ calls: [{ name, arguments: input }] }, "Done.");
    const { turnId } = await chat.ask("Remember how we did this");
    return (await chat.eventsOf("tool.finished")).find((event) => event.turnId === turnId);
  }

  function track(repo: Repo, id: string) {
    const params = { id };
    const read = () => rove.api.call("getProposal", { params });
    const until = (expected: object) =>
      eventually(async () => {
        const proposal = await read();
        expect(proposal).toMatchObject(expected);
        return proposal;
      });
    const webhook = () =>
      github.sendWebhook(`${rove.url}/api/github/webhook`, {
        secret: WEBHOOK_SECRET,
        repo,
        event: "push",
      });
    const pull = () => repo.pulls.find(({ head }) => head === `rove/aip-${id}`);
    const waiting = (step: string) =>
      eventually(async () => {
        const { approvalId } = await until({ step, approvalId: expect.any(String) });
        const approval = await rove.api.call("getApproval", { params: { id: approvalId } });
        expect(approval.status).toBe("pending");
        return approval;
      });
    const version = (commit: string) =>
      JSON.parse(`${repo.read("rove-plugin.json", commit)}`).version;
    const self = {
      ...{ id, params, read, until, webhook, pull, waiting },
      branch: `rove/aip-${id}`,
      retry: () => rove.api.call("retryProposal", { params }),
      cancel: () => rove.api.call("cancelProposal", { params }),
      blocked: (failedCheck: string) => until({ status: "blocked", failedCheck }),
      approve: async (step: string) => approve(rove.api, await waiting(step)),
      /** Does what the release workflow would. */
      release(commit = pull().mergeCommit) {
        return {
          run: repo.runWorkflow(commit),
          release: repo.release({ tag: `v${version(commit)}`, commit }),
        };
      },
      async toMerge() {
        await self.approve("publish");
        await self.approve("review");
        await until({ step: "merge" });
      },
      async fromMerge(method?: "merge" | "squash" | "rebase") {
        const made = self.release(repo.merge(pull().number, method));
        await webhook();
        return made;
      },
      async activate() {
        await self.approve("activate");
        return until({ status: "activated" });
      },
    };
    return self;
  }

  async function propose(repo: Repo & { skill: string }, more = {}, who: { api: Client } = rove) {
    const chat = await startChat(who);
    const result = await callTool(chat, "draft_proposal", draftOf(repo.skill, more));
    expect(result).toMatchObject({ status: "succeeded" });
    const { number } = await track(repo, result.output.slice(-36)).read();
    return { ...track(repo, result.output.slice(-36)), chat, number };
  }

  /** The ordinary installer. */
  async function install(repo: Repo, tag: string) {
    const body = await rove.api.call("preparePlugin", { body: { repo: repo.name, tag } });
    return rove.api.call("activatePlugin", { body });
  }

  /** Changes both files on the proposal's branch, as a person would. */
  function push(repo, { branch }, { body = "Run du too.", version = "1.0.1" } = {}) {
    const markdown = skillOf(repo.skill, body);
    const manifest = {
      ...JSON.parse(`${repo.read("rove-plugin.json", branch)}`),
      version,
      skills: [{ name: repo.skill, markdown }],
    };
    const files = {
      [`.rove/skills/${repo.skill}.md`]: markdown,
      "rove-plugin.json": JSON.stringify(manifest),
    };
    return repo.commit(files, { branch });
  }

  const skills = async () =>
    (await rove.api.call("listActiveSkills")).items.map(({ name }) => name);

  return { token, setUp, callTool, track, propose, install, skills, push };
}

type Options = {
  merge?: boolean;
  approved?: boolean;
  manifest?: object;
  /** Null leaves the repository empty. */
  files?: Files | null;
  facts?: object;
};
