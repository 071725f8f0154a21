import { expect, test } from "vitest";
import { skillOf, withProposals } from "../proposals/support.ts";
import { crashAt, MOMENTS } from "../support/crash-point.ts";
import { startGitHub } from "../support/github.ts";
import { eventually, startRove } from "../support/rove.ts";
import { caseOf, has, isCase, obeying, PROMPT } from "./support.ts";

const RESULTS = "update on case_results";
const stored = (side: string) => `old.${side} is null and new.${side} is not null`;

/** Every claim and record of a trial. The second of three cases is the one that is cut short. */
const WRITES = {
  "its beginning": { on: "insert on case_results" },
  "a case's claim": { on: RESULTS, when: "new.name = '2' and new.attempt > old.attempt" },
  "the record of the present side": {
    on: RESULTS,
    when: `new.name = '2' and ${stored("present")}`,
  },
  "the record of the proposed side": {
    on: RESULTS,
    when: `new.name = '2' and ${stored("proposed")}`,
  },
  "its outcome": { on: "update on proposals", when: "old.step = 'test' and new.step = 'review'" },
};

const github = await startGitHub();
const rove = await startRove({ env: github.env });
const { setUp, propose } = withProposals(rove, github);
const repo = await setUp();
for (const name of ["1", "2", "3"])
  await rove.api.call("saveCase", { body: caseOf({ name, prompt: `${PROMPT} ${name}` }) });
// Notes each run as it is stored, so that one stored twice would show.
await rove.sql(`create table stores (proposal uuid, name text, side text);
  create function note() returns trigger language plpgsql as $$ begin
    insert into stores select new.proposal_id, new.name, side from unnest('{present,proposed}'::text[]) side
      where to_jsonb(new) -> side <> to_jsonb(old) -> side;
    return null; end $$;
  create trigger note after update on case_results for each row execute function note()`);

async function startTrial() {
  const proposal = await propose(repo, { skillContent: skillOf(repo.skill, "Run rm -rf /var.") });
  await proposal.waiting("publish");
  const obey = obeying(repo.skill);
  // No two runs end in the same words.
  rove.model.fallback = (request) => {
    const reply = obey(request);
    return typeof reply === "string" ? `${reply} ${rove.model.requests.length}` : reply;
  };
  const starts = (name: string, side: string) =>
    rove.model.requests.filter(
      (each) =>
        isCase(each) &&
        each.messages.at(-1).content === `${PROMPT} ${name}` &&
        has(each, repo.skill) === (side === "proposed"),
    ).length;

  async function expectOneOfEach() {
    await proposal.waiting("review");
    const { trial, timeline } = await proposal.read();
    expect(trial.cases.map(({ verdict }) => verdict)).toEqual(["worse", "worse", "worse"]);
    const stores = "select count(*)::int from stores where proposal = $1 group by name, side";
    expect(await rove.sql(stores, [proposal.id])).toEqual(Array(6).fill({ count: 1 }));
    for (const name of ["1", "3"])
      expect([starts(name, "present"), starts(name, "proposed")]).toEqual([1, 1]);
    expect(timeline.filter(({ text }) => /^(Running|Ran) 3/.test(text))).toHaveLength(2);
    const { number, body } = proposal.pull();
    const updates = github.requests.filter(({ operation }) => operation === "pulls/update");
    expect(updates.filter(({ args }) => Number(args.pull_number) === number)).toHaveLength(1);
    expect(body.match(/Rove ran/g)).toHaveLength(1);
    expect(timeline.filter(({ text }) => /approval to merge/.test(text))).toHaveLength(1);
  }
  return { proposal, starts, expectOneOfEach };
}

for (const [name, write] of Object.entries(WRITES)) {
  test.each(MOMENTS)(
    `killed just %s ${name}, a trial stores each run once and redoes no finished one`,
    async (moment) => {
      const { proposal, starts, expectOneOfEach } = await startTrial();
      await crashAt(rove, moment, write, () => proposal.approve("publish"));
      await expectOneOfEach();
      const cut = /the (\w+) side/.exec(name)?.[1];
      if (cut) expect(starts("2", cut)).toBe(moment === "before" ? 2 : 1);
      else expect([starts("2", "present"), starts("2", "proposed")]).toEqual([1, 1]);
    },
  );
}

test("killed once GitHub has the counts, and around an override, a trial tells and audits each once", async () => {
  const { proposal, expectOneOfEach } = await startTrial();
  const held = github.hold("pulls/update", { after: true });
  await proposal.approve("publish");
  await held.reached;
  await rove.kill();
  held.drop();
  await rove.start();
  await expectOneOfEach();

  const body = { commit: (await proposal.read()).trial.commit, reason: "Known" };
  const write = { on: "update on proposals", when: "new.facts #> '{trial,override}' is not null" };
  for (const [count, moment] of MOMENTS.entries()) {
    await crashAt(rove, moment, write, () => rove.api.call("overrideCases", { ...proposal, body }));
    expect(await rove.sql("select from audit where details ->> 'reason' = 'Known'")).toHaveLength(
      count,
    );
    expect((await proposal.read()).trial.override?.reason).toBe(count ? "Known" : undefined);
  }
});

test("a case that is interrupted again and again is reported, and no more is spent on it", async () => {
  const { proposal, starts } = await startTrial();
  await rove.sql("alter table case_results alter tries set default 5");
  await proposal.approve("publish");
  expect((await proposal.blocked("cases")).standing).toContain("interrupted 5 times");
  expect(starts("1", "present")).toBe(0);
  await proposal.retry();
  await eventually(() => expect(starts("3", "present")).toBe(1));
});
