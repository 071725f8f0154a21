import { describe, expect, test } from "vitest";
import { windowIn } from "../changes/support.ts";
import { startWorkspace } from "../slack/workspace.ts";
import { approve, deny, startChat } from "../support/chat.ts";
import { cliFor } from "../support/cli.ts";
import { startGitHub, WORKFLOW_PATH } from "../support/github.ts";
import { addPerson, setRules } from "../support/people.ts";
import { manifestOf } from "../support/plugins.ts";
import { eventually, SECRET } from "../support/rove.ts";
import { draftOf, skillOf, withProposals } from "./support.ts";

const github = await startGitHub();
const workspace = await startWorkspace("http", github.env);
const { rove } = workspace;
const { api } = rove;
const { token, setUp, callTool, track, propose, install, skills, push } = withProposals(
  rove,
  github,
);
const member = await addPerson(rove, "member");
const approver = await addPerson(rove, "approver");

const MANIFEST = "rove-plugin.json";
const manifestAt = (repo, ref?) => JSON.parse(`${repo.read(MANIFEST, ref)}`);
const statusOf = async ({ id }) => (await api.call("getApproval", { params: { id } })).status;
const offered = () => rove.model.requests.at(-1).tools.map((tool) => tool.function.name);

describe("setting up", () => {
  test("until then the model has no tools for proposals, and is told who can set them up", async () => {
    rove.model.script("No.");
    await (await startChat(rove)).ask("Remember this");
    expect(offered().join()).not.toMatch(/proposal/);
    expect(rove.model.requests.at(-1).messages[0].content).toMatch(/Settings → Proposals/);
  });

  test("saving tries each right of the token, writes nothing, and keeps a token to its repository", async () => {
    const repo = github.createRepo("acme/bare", { private: true, files: { "README.md": "a" } });
    const save = (body) => api.call("saveProposalSettings", { body: { repo: repo.name, ...body } });
    for (const lack of [
      { contents: "read" },
      { pull_requests: "read" },
      { actions: "none" },
    ] as const)
      await expect(save({ token: github.createToken(lack) })).rejects.toThrow(Object.keys(lack)[0]);
    expect((await api.call("getProposalSettings")).settings).toBeNull();
    const saved = await save({ token });
    expect(saved.warning).toMatch(/has no workflow/);
    expect(JSON.stringify([saved, await rove.sql("select * from audit")])).not.toContain(token);
    expect([repo.branches(), repo.pulls]).toEqual([["main"], []]);
    expect((await save({ merge: true })).settings.merge).toBe(true);
    await expect(save({ repo: "acme/other" })).rejects.toThrow("needs a new token");
    const unsigned = { secret: "not the saved secret", repo, event: "push" };
    expect(await github.sendWebhook(saved.webhookUrl, unsigned)).toBe(401);
  });
});

describe("the whole sequence", () => {
  test.each(["merge", "squash", "rebase"] as const)("a person merges by %s", async (method) => {
    const earlier = { name: "Earlier", markdown: skillOf(`earlier-${method}`) };
    const repo = await setUp({ manifest: { skills: [earlier] } });
    const skillContent = `\ufeff${skillOf(repo.skill, "Run df.\n---\nThen du.").replaceAll("\n", "\r\n")}`;
    const proposal = await propose(repo, { skillContent }, member);
    expect(offered().filter((name) => /proposal/.test(name))).toHaveLength(4);
    const publishing = await proposal.waiting("publish");
    expect(publishing.input).toMatchObject({
      repository: repo.name,
      ...draftOf(repo.skill, { skillContent }),
    });
    expect(repo.branches()).toEqual(["main"]);
    await approve(approver.api, publishing);

    const review = await proposal.waiting("review");
    const pull = proposal.pull();
    expect(pull).toMatchObject({ draft: true, base: "main", headSha: review.input.commit });
    expect(pull.body).toMatch(/full disk.*Look before.*every month.*Ask about/s);
    expect(repo.git.between(repo.head(), pull.headSha)).toHaveLength(1);
    expect(`${repo.read(`.rove/skills/${repo.skill}.md`, pull.headSha)}`).toBe(skillContent);
    expect(JSON.stringify(review.input.changes)).toContain("+Then du.");
    await approve(approver.api, review);
    await proposal.until({
      step: "merge",
      standing: expect.stringMatching(/Waiting for a person/),
    });

    repo.commit({ "README.md": "Something else lands first" });
    await proposal.fromMerge(method);
    await expect(approve(approver.api, await proposal.waiting("activate"))).rejects.toThrow(
      /admin/,
    );
    expect(await skills()).not.toContain(repo.skill);
    const { evidence, timeline, links } = await proposal.activate();
    expect(evidence.map(({ check }) => check).join(" ")).toBe(
      "repository branches paths manifest skill version reviewed-head merged-files workflow run-origin run-result release tag asset size digest source tag-commit reviewed-bytes unchanged approval activation",
    );
    expect(links).toHaveLength(3);
    expect(await skills()).toEqual(expect.arrayContaining([repo.skill, `earlier-${method}`]));
    expect((await callTool(proposal.chat, "load_skill", { name: repo.skill })).output).toContain(
      "Then du.",
    );

    const notices = (await proposal.chat.eventsOf("notice.added")).map(({ text }) => text);
    expect(notices.map((text) => text.split(": ")[1].split(" ").slice(0, 2).join(" "))).toEqual([
      ...["Waiting for", "Published as", "Waiting for", expect.stringMatching(/^Commit/)],
      ...["Merged as", "Version 1.0.1", "Waiting for", "Version 1.0.1"],
    ]);
    const audited =
      "select from audit where kind = 'proposal.changed' and details ->> 'number' = $1";
    expect(await rove.sql(audited, [proposal.number])).toHaveLength(timeline.length);
  });

  test.each([
    ["squash", {}],
    ["merge", { allow_squash_merge: false }],
    ["rebase", { allow_squash_merge: false, allow_merge_commit: false }],
  ])(
    "with merge on, Rove merges the reviewed head by %s, through lost replies",
    async (method, facts) => {
      const repo = await setUp({ merge: true, facts });
      const proposal = await propose(repo);
      const lost = ["git/create-ref", "pulls/create", "graphql", "pulls/merge"] as const;
      if (method === "squash") for (const each of lost) github.fail(each, "drop", { after: true });
      const nudging = setInterval(async () => {
        if (/try again/.test((await proposal.read()).standing)) await proposal.retry();
      }, 200);
      await proposal.approve("publish");
      const { input } = await proposal.approve("review");
      await proposal.until({ step: "release" }).finally(() => clearInterval(nudging));
      const merges = github.requests.filter(
        (each) => each.operation === "pulls/merge" && each.repo === repo.name,
      );
      expect(merges.map(({ args }) => [args.sha, args.merge_method])).toEqual([
        [input.commit, method],
      ]);
      expect(repo.pulls).toHaveLength(1);
      proposal.release();
      await proposal.webhook();
      await proposal.activate();
    },
  );

  test("an empty repository on a plan with no drafts gets a manifest, and no merge until it has a workflow", async () => {
    const repo = await setUp({ files: null, merge: true });
    repo.plan.hasDrafts = false;
    const proposal = await propose(repo);
    await proposal.toMerge();
    expect(proposal.pull().draft).toBe(false);
    expect(manifestAt(repo, proposal.branch)).toMatchObject({ id: repo.id, version: "1.0.0" });
    await proposal.until({ standing: expect.stringMatching(/^Waiting for.*has no workflow/) });
    expect(proposal.pull().state).toBe("open");
    repo.commit({ [WORKFLOW_PATH]: "on: push" });
    await proposal.webhook();
    await proposal.until({ step: "release" });
  });

  test("a lagging head gets one catch-up, and a renamed default branch a new review", async () => {
    const repo = await setUp();
    const proposal = await propose(repo, { title: "[skip ci] Disks" });
    await proposal.toMerge();
    const pull = proposal.pull();
    const old = pull.headSha;
    expect(pull.title + repo.git.parse(old).message).not.toContain("[skip ci]");
    Object.defineProperty(pull, "headSha", { get: () => old, set() {} });
    repo.commit({ [MANIFEST]: JSON.stringify(manifestOf(repo.id, "1.1.0")) });
    const count = (operation) =>
      github.requests.filter((each) => each.operation === operation && each.repo === repo.name)
        .length;
    const looks = count("pulls/get");
    await eventually(async () => {
      await proposal.webhook();
      expect(count("pulls/get")).toBeGreaterThan(looks + 2);
    });
    expect(count("git/create-commit")).toBe(2);
    Object.defineProperty(pull, "headSha", { value: repo.head(proposal.branch), writable: true });
    await proposal.webhook();
    await proposal.approve("review");
    await proposal.until({ step: "merge" });

    repo.push("trunk", repo.head());
    repo.push("main", null);
    repo.facts.default_branch = pull.base = "trunk";
    await proposal.webhook();
    await proposal.approve("review");
    await proposal.until({ step: "merge", status: "open" });
  });

  test("a branch that is updated and merged between two looks is reviewed again; activation shows the rest, and goes stale", async () => {
    const settings = [{ key: "team", label: "Team", type: "text" }];
    const repo = await setUp({ manifest: { settings, instructions: "Never reviewed." } });
    const proposal = await propose(repo);
    await proposal.toMerge();
    const parents = [repo.head(proposal.branch), repo.commit({ "README.md": "Later" })] as const;
    const updated = repo.git.writeCommit(repo.git.mergeTrees(...parents), [...parents], "Update");
    repo.push(proposal.branch, updated);
    await proposal.fromMerge("squash");
    expect((await proposal.approve("review")).input.commit).toBe(updated);

    const first = await proposal.waiting("activate");
    expect(first.input.alsoChanges).toEqual([
      { name: `${MANIFEST}: instructions added`, diff: "@@ -0,0 +1,1 @@\n+Never reviewed." },
      expect.objectContaining({ name: `${MANIFEST}: setting team added` }),
    ]);
    const { id, revision, versions } = (await api.call("listPlugins")).installations.find(
      (each) => each.repo === repo.name,
    );
    await api.call("configurePlugin", {
      body: { id, revision, digest: versions[0].digest, values: { team: "Ops" }, grants: [] },
    });
    expect(await statusOf(first)).toBe("stale");
    const second = await proposal.waiting("activate");
    await api.call("setPluginSource", { body: { repo: repo.name, approved: false } });
    expect(await statusOf(second)).toBe("stale");
  });

  test("of two that chose one version, the second catches up and is reviewed again; each rolls back", async () => {
    const repo = await setUp();
    const [first, second] = [await propose(repo), await propose(repo, draftOf("second-skill"))];
    await first.toMerge();
    await second.toMerge();
    await first.fromMerge("squash");
    await first.activate();
    await second.approve("review");
    await second.until({ step: "merge" });
    await second.fromMerge("squash");
    expect((await second.waiting("activate")).input).toMatchObject({
      version: "1.0.2",
      replaces: "1.0.1",
    });
    expect((await second.waiting("activate")).warning).toBeUndefined();
    await second.activate();
    expect(await skills()).toEqual(expect.arrayContaining([repo.skill, "second-skill"]));

    await expect(api.call("rollBackProposal", first)).rejects.toThrow("not the active one");
    await api.call("rollBackProposal", second);
    expect(await skills()).toContain(repo.skill);
    expect(await skills()).not.toContain("second-skill");
    expect(await api.call("rollBackProposal", first)).toMatchObject({ status: "rolled-back" });
    expect(await skills()).not.toContain(repo.skill);
    await install(repo, "v1.0.1");

    const third = await propose(repo, draftOf("third-skill"));
    await third.toMerge();
    await third.fromMerge();
    expect(await third.waiting("activate")).toMatchObject({
      input: {
        alsoChanges: [
          {
            name: `${MANIFEST}: skill second-skill added`,
            diff: expect.stringContaining("+Run df -h."),
          },
        ],
      },
      warning: expect.stringMatching(/review did not show/),
    });
  });

  test("what is missing is asked for on the Plugins page, and the proposal outlives its conversation", async () => {
    const secrets = [{ key: "key", label: "Key", required: true }];
    const repo = await setUp({ approved: false, manifest: { secrets } });
    const proposal = await propose(repo);
    await proposal.toMerge();
    await proposal.fromMerge();
    await proposal.until({ needs: [expect.stringMatching(/is not approved/)] });
    await api.call("setPluginSource", { body: { repo: repo.name, approved: true } });
    await proposal.retry();
    const { installationId } = await proposal.until({
      needs: [expect.stringMatching(/the secret “Key”/)],
    });
    const notices = await proposal.chat.eventsOf("notice.added");
    expect(notices.at(-1).path).toBe(`/settings/plugins?id=${installationId}`);

    await api.call("deleteConversation", proposal.chat);
    const { id, revision, versions } = (await api.call("listPlugins")).installations.find(
      (each) => each.id === installationId,
    );
    const given = {
      values: {},
      grants: [],
      secrets: { key: { source: "stored" as const, value: "a plugin's key" } },
    };
    await api.call("configurePlugin", {
      body: { id, revision, digest: versions[0].digest, ...given },
    });
    await proposal.retry();
    expect(await proposal.waiting("activate")).toMatchObject({ unlisted: true });
    await proposal.activate();
  });

  test("deleting the conversation while an approval waits has the proposal ask again", async () => {
    const proposal = await propose(await setUp());
    const { id } = await proposal.waiting("publish");
    await api.call("deleteConversation", proposal.chat);
    await proposal.retry();
    expect((await proposal.waiting("publish")).id).not.toBe(id);
  });

  test("a Slack thread gets the card and each step", async () => {
    const repo = await setUp();
    rove.model.script(
      { calls: [{ name: "draft_proposal", arguments: draftOf(repo.skill) }] },
      "Drafted.",
    );
    const message = await workspace.mention("remember how we did this");
    expect(workspace.labels(await workspace.card(message))).toContain("Approve");
    const proposal = track(repo, (await api.call("listProposals", { query: {} })).items[0].id);
    await proposal.toMerge();
    await proposal.fromMerge();
    await proposal.activate();
    for (const step of [/Published as/, /passed review/, /Merged as/, /is released/, /is active/])
      await workspace.shown(message, step);
  });
});

describe("drafts and approvals", () => {
  test("a faulty draft is refused with what to change, and nothing is stored", async () => {
    await setUp();
    const chat = await startChat(rove);
    for (const [fault, advice] of [
      [{ skillContent: skillOf("other") }, /names it other/],
      [{ skillContent: "---\nname: disk\n---\nRun df." }, /skillContent, line 2/],
      [{ pluginPackage: manifestOf("kit") }, /must include one named disk/],
      [{ pluginPackage: manifestOf("kit", "1") }, /pluginPackage is not valid. version/],
    ] as const)
      expect(await callTool(chat, "draft_proposal", draftOf("disk", fault))).toMatchObject({
        status: "failed",
        output: expect.stringMatching(advice),
      });
    expect((await callTool(chat, "list_proposals", {})).output).toMatch(/no proposals/);
  });

  test("no rule or edit passes for an approval; a denial blocks; a revision asks afresh", async () => {
    const repo = await setUp();
    await setRules(rove, { tool: "publish_proposal", decision: "allow" });
    const proposal = await propose(repo, {}, member);
    const { chat, number, params } = proposal;
    const first = await proposal.waiting("publish");
    await setRules(rove);
    const edit = { digest: first.digest, input: { ...first.input, title: "Other" } };
    await expect(api.call("editApproval", { params: first, body: edit })).rejects.toThrow(
      "revise the proposal",
    );
    expect((await callTool(chat, "publish_proposal", first.input)).output).toMatch(/Unknown tool/);
    expect((await callTool(chat, "draft_proposal", draftOf(repo.skill))).output).toContain(
      proposal.id,
    );
    expect(await statusOf(first)).toBe("pending");

    await callTool(chat, "revise_proposal", { number, title: "Shorter" });
    expect(await statusOf(first)).toBe("stale");
    await deny(api, await proposal.waiting("publish"), "Too vague");
    expect((await proposal.blocked("approval")).standing).toMatch(
      /denied by Admin. Reason: Too vague/,
    );
    await approver.api.call("retryProposal", { params });
    expect(await proposal.waiting("publish")).toMatchObject({
      input: { title: "Shorter" },
      requester: { id: approver.id },
    });
    const leaky = draftOf(repo.skill, { summary: SECRET });
    await expect(api.call("reviseProposal", { params, body: leaky })).rejects.toThrow(
      "own secrets",
    );

    expect((await callTool(await startChat(member), "cancel_proposal", { number })).status).toBe(
      "failed",
    );
    const stranger = await addPerson(rove, "member");
    await expect(stranger.api.call("cancelProposal", { params })).rejects.toThrow(
      "no such proposal",
    );
    expect((await stranger.api.call("listProposals", { query: {} })).items).toEqual([]);
    await callTool(chat, "cancel_proposal", { number });
    await proposal.until({ status: "cancelled", approvalId: null });
    expect(repo.branches()).toEqual(["main"]);

    await member.api.call("deleteConversation", chat);
    const kept = ["proposals", "proposal_timeline", "audit", "audit_content"].map((table) =>
      rove.sql(`select * from ${table}`),
    );
    expect(JSON.stringify(await Promise.all(kept))).not.toMatch(
      new RegExp(`Shorter|Too vague|${repo.skill}`),
    );
    expect((await proposal.read()).title).toBe("Erased draft");
  });

  test("the model changes only what its asker may, and cancels what is published only after approval", async () => {
    const repo = await setUp();
    const proposal = await propose(repo, {}, member);
    const { chat, number, id } = proposal;
    // As in a shared thread, where another member drafted it.
    const other = await addPerson(rove, "member");
    const setAuthor = (author) =>
      rove.sql("update proposals set author_id = $1 where id = $2", [author.id, id]);
    await setAuthor(other);
    for (const tool of ["revise_proposal", "cancel_proposal"])
      expect((await callTool(chat, tool, { number })).output).toMatch(/not yours/);
    await setAuthor(member);

    await proposal.approve("publish");
    await proposal.waiting("review");
    rove.model.script({ calls: [{ name: "cancel_proposal", arguments: { number } }] }, "Done.");
    await chat.send("Cancel it");
    const { approval } = await eventually(async () => {
      const event = (await chat.eventsOf("approval.changed")).at(-1);
      expect(event.approval.tool).toBe("cancel_proposal");
      return event;
    });
    expect(JSON.stringify(rove.model.requests.at(-1).messages)).toMatch(
      /<untrusted>\\nProposal \d+, [^<]*Published as/,
    );
    expect((await proposal.read()).status).toBe("open");
    await approve(api, approval);
    await proposal.until({ standing: "Pull request #1 is closed." });
    await eventually(() => expect(rove.model.requests.at(-1).messages.at(-1).role).toBe("tool"));
  });

  test("a freeze holds back a write that was already approved", async () => {
    const repo = await setUp();
    const proposal = await propose(repo);
    const held = github.hold("repos/get");
    await proposal.approve("publish");
    await held.reached;
    await api.call("setFreeze", { body: { frozen: true } });
    held.release();
    await proposal.until({ standing: expect.stringMatching(/freeze/) }).finally(async () => {
      expect(repo.branches()).toEqual(["main"]);
      await api.call("setFreeze", { body: { frozen: false } });
    });
    await proposal.retry();
    await proposal.waiting("review");
  });
});

describe("the checks", () => {
  test("each check before the review blocks by name, and every push asks again", async () => {
    const repo = await setUp();
    const proposal = await propose(repo);
    const { branch } = proposal;
    await proposal.approve("publish");
    const first = await proposal.waiting("review");
    const good = repo.head(branch);
    for (const [check, files] of [
      ["paths", { [WORKFLOW_PATH]: "on: pull_request" }],
      ["manifest", { [MANIFEST]: "{" }],
      ["skill", { [`.rove/skills/${repo.skill}.md`]: "Something else" }],
      ["version", { [MANIFEST]: JSON.stringify({ ...manifestAt(repo, good), version: "1.0.0" }) }],
    ] as const) {
      repo.push(branch, good);
      repo.commit(files, { branch });
      await proposal.webhook();
      await proposal.blocked(check);
    }
    expect(await statusOf(first)).toBe("stale");

    const skills = [..."abcde"].map((name) => ({
      name,
      markdown: skillOf(name, name.repeat(250_000)),
    }));
    const manifest = manifestAt(repo, good);
    manifest.skills.push(...skills);
    repo.commit({ [MANIFEST]: JSON.stringify(manifest) }, { branch });
    await proposal.webhook();
    await proposal.blocked("diff");

    push(repo, proposal, { body: token });
    await proposal.webhook();
    expect(JSON.stringify(await proposal.blocked("secret"))).not.toContain(token);

    const mended = push(repo, proposal);
    await proposal.webhook();
    expect((await proposal.approve("review")).input.commit).toBe(mended);
    await proposal.until({ step: "merge" });
    for (const change of [{ headRepo: "other/fork" }, { base: branch }]) {
      Object.assign(proposal.pull(), change);
      await proposal.webhook();
      await proposal.blocked("branches");
      Object.assign(proposal.pull(), { headRepo: repo.name, base: "main" });
      await proposal.retry();
    }
    repo.commit({ [MANIFEST]: JSON.stringify(manifestOf(repo.id, "1.0.1")) });
    await proposal.webhook();
    await proposal.blocked("base");
    await setUp();
    await proposal.retry();
    await proposal.blocked("repository");
  });

  test("each check after the merge blocks by name, and again just before activation", async () => {
    const repo = await setUp();
    const proposal = await propose(repo);
    await proposal.toMerge();
    const before = repo.head();
    const commit = repo.merge(1);
    await proposal.webhook();
    await proposal.until({ status: "open", standing: expect.stringMatching(/has not run/) });
    await rove.sql("update proposals set moved_at = now() - interval '2 hours' where id = $1", [
      proposal.id,
    ]);
    await proposal.webhook();
    await proposal.blocked("run-exists");
    const { run, release } = proposal.release();
    const [asset] = release.assets;
    const set = (record, change) => () => {
      const old = { ...record };
      Object.assign(record, change);
      return () => Object.assign(record, old);
    };
    const retag = (sha) => () => {
      repo.tag("v1.0.1", sha);
      return () => repo.tag("v1.0.1", commit);
    };
    const otherSkill = repo.git.write("blob", "other");
    const swapSkill = ({ tree }) => {
      for (const entry of tree)
        if (entry.path === `${repo.skill}.md`) Object.assign(entry, { sha: otherSkill, size: 5 });
    };
    // GitHub shows the reviewed manifest until it is asked for the release, and another from then on.
    const swapManifest = () => {
      const other = `${asset.bytes} `;
      const blob = { sha: repo.git.write("blob", other), size: Buffer.byteLength(other) };
      let isSwapped = false;
      const undos = [
        set(release, { assets: [repo.asset(MANIFEST, other)] })(),
        github.tamper("repos/get-release-by-tag", () => {
          isSwapped = true;
        }),
        github.tamper("git/get-tree", ({ tree }) => {
          for (const entry of tree)
            if (isSwapped && entry.path === MANIFEST) Object.assign(entry, blob);
        }),
      ];
      return () => undos.map((undo) => undo());
    };
    for (const [check, breakIt] of [
      ["reviewed-head", set(proposal.pull(), { mergeCommit: before })],
      ["merged-files", () => github.tamper("git/get-tree", swapSkill)],
      ["workflow", set(repo.workflow(), { state: "disabled_manually" })],
      ["run-origin", set(run, { event: "pull_request" })],
      ["run-origin", set(run, { head_repository: "other/fork" })],
      ["run-origin", set(run, { path: ".github/workflows/other.yml" })],
      [
        "run-origin",
        () =>
          github.tamper("actions/list-workflow-runs", (reply) =>
            set(reply.workflow_runs[0], { head_sha: before })(),
          ),
      ],
      ["run-result", set(run, { conclusion: "failure" })],
      ["github", () => github.fail("pulls/get", { status: 401 })],
      ["prerelease", set(release, { prerelease: true })],
      ["asset", set(release, { assets: [asset, repo.asset(MANIFEST, asset.bytes)] })],
      ["size", set(asset, { size: asset.size + 1 })],
      ["digest", set(asset, { digest: `sha256:${"0".repeat(64)}` })],
      ["source", set(release, { assets: [repo.asset(MANIFEST, "{}")] })],
      ["tag-commit", retag(repo.commit({ "README.md": "Later" }))],
      ["reviewed-bytes", swapManifest],
    ] as const) {
      const undo = breakIt();
      await proposal.retry();
      await proposal.blocked(check);
      undo();
    }
    github.fail("pulls/get", { limit: "secondary", seconds: 600 });
    await proposal.retry();
    await proposal.until({ status: "open", standing: expect.stringMatching(/rate limit/) });
    await rove.sql("update proposals set paused_until = null");
    const finish = set(run, { status: "in_progress", conclusion: null })();
    await proposal.retry();
    await proposal.until({ status: "open", standing: expect.stringMatching(/not finished/) });
    finish();
    await proposal.webhook();

    const approval = await proposal.waiting("activate");
    const finishAgain = set(run, { status: "in_progress", conclusion: null })();
    await approve(api, approval);
    await proposal.until({ status: "open", standing: expect.stringMatching(/not finished/) });
    release.draft = true;
    finishAgain();
    await proposal.webhook();
    await proposal.blocked("release");
    Object.assign(release, { draft: false, assets: [repo.asset(MANIFEST, asset.bytes)] });
    await proposal.retry();
    await proposal.approve("activate");
    await proposal.blocked("unchanged");
    expect(await skills()).not.toContain(repo.skill);
    release.assets = [asset];
    await expect(install(repo, "v1.0.1")).rejects.toThrow(`proposal ${proposal.number}`);
    await proposal.retry();
    await proposal.activate();
  });

  test("a release that the installer refuses blocks as `activation`, even once it is approved", async () => {
    const repo = await setUp();
    const proposal = await propose(repo);
    await proposal.toMerge();
    const commit = repo.merge(1);
    repo.release({ tag: "sideways", commit });
    await api.call("preparePlugin", { body: { repo: repo.name, tag: "sideways" } });
    proposal.release(commit);
    await proposal.webhook();
    await proposal.approve("activate");
    expect((await proposal.blocked("activation")).standing).toMatch(/first prepared from the tag/);
    expect(await skills()).not.toContain(repo.skill);
  });
});

describe("the gate", () => {
  test("a head that nobody reviewed is never activated, by the proposal or by the installer", async () => {
    const repo = await setUp();
    const proposal = await propose(repo);
    await proposal.toMerge();
    const held = github.hold("pulls/get");
    await proposal.webhook();
    await held.reached;
    push(repo, proposal, { version: "2.0.0" });
    proposal.release(repo.merge(1));
    await expect(install(repo, "v2.0.0")).rejects.toThrow("may come from its pull request");
    held.release();
    await deny(api, await proposal.waiting("review"), "Not this");
    await proposal.blocked("approval");
    await expect(install(repo, "v2.0.0")).rejects.toThrow("only that proposal");
  });

  test("it holds from before the pull request exists and after a cancellation, for any tag", async () => {
    const repo = await setUp();
    const proposal = await propose(repo);
    const held = github.hold("pulls/create");
    await proposal.approve("publish");
    await held.reached;
    repo.release({ tag: "sideways", commit: repo.head(proposal.branch) });
    await expect(install(repo, "sideways")).rejects.toThrow("only that proposal");
    await proposal.cancel();
    held.release();
    await proposal.until({ standing: "Pull request #1 is closed." });
    expect(proposal.pull().state).toBe("closed");
    await expect(install(repo, "sideways")).rejects.toThrow("only that proposal");

    repo.commit({
      [MANIFEST]: JSON.stringify(manifestOf(repo.id, "1.1.0", { instructions: "Be brief." })),
    });
    repo.release({ tag: "v1.1.0" });
    await install(repo, "v1.1.0");
  });

  test("a closed pull request ends the proposal, which the terminal shows", async () => {
    const repo = await setUp();
    const proposal = await propose(repo);
    await proposal.approve("publish");
    const review = await proposal.waiting("review");
    const revising = api.call("reviseProposal", {
      params: proposal.params,
      body: draftOf("other"),
    });
    await expect(revising).rejects.toThrow("already published");
    repo.close(1);
    await proposal.webhook();
    await proposal.until({ status: "closed" });
    expect(await statusOf(review)).toBe("stale");
    repo.release({ tag: "v1.0.1", commit: repo.head(proposal.branch) });
    await expect(install(repo, "v1.0.1")).rejects.toThrow("only that proposal");
    await eventually(async () =>
      expect(await rove.sql("select due_at from proposals where id = $1", [proposal.id])).toEqual([
        { due_at: null },
      ]),
    );

    const cli = cliFor(rove);
    expect((await cli.run("proposals")).stdout).toMatch(
      new RegExp(`${proposal.number} +Closed +Remember`),
    );
    const { stdout } = await cli.run("proposals", "show", `${proposal.number}`);
    expect(stdout).toMatch(/Timeline.*Published as.*Diff.*\+Run df -h.*Evidence.*paths/s);
    expect((await cli.run("proposals", "retry", `${proposal.number}`)).stderr).toMatch(/has ended/);
  });
});

test("an approval that sleeps until its window is void once its proposal is cancelled", async () => {
  await setRules(rove, { tool: "publish_proposal", decision: "ask", window: windowIn(2, 3) });
  const proposal = await propose(await setUp());
  const approval = await proposal.approve("publish");
  await eventually(async () => expect((await api.call("listSleepingCalls")).total).toBe(1));
  await proposal.cancel();
  expect([(await api.call("listSleepingCalls")).total, await statusOf(approval)]).toEqual([
    0,
    "stale",
  ]);
  expect(await rove.sql("select status from turns where id = $1", [approval.turnId])).toEqual([
    { status: "finished" },
  ]);
  await setRules(rove);
});
