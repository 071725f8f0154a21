import { labelOf, type Proposal, pathOf } from "../../core/proposals.ts";
import { excerpt } from "../../core/text.ts";
import { confirm } from "../confirm.ts";
import { connect, type Server } from "../connect.ts";
import { CommandError } from "../errors.ts";
import { readPages } from "../lists.ts";
import type { Json, Yes } from "../options.ts";
import { done, type Style, stdout } from "../terminal/screen.ts";
import { type Row, table } from "../terminal/table.ts";
import { clock } from "../terminal/time.ts";
import { paragraph } from "../terminal/wrap.ts";
import { heading, parseNumber, showLines } from "./proposals-text.ts";
import { showTrial } from "./proposals-trial.ts";

const STYLES: Record<Proposal["status"], Style> = {
  open: [],
  blocked: "yellow",
  cancelled: "dim",
  closed: "dim",
  activated: "green",
  "rolled-back": "dim",
};
const DIFF_STYLES: Record<string, Style> = { "+": "green", "-": "red", "@": "dim" };

async function find(given: string): Promise<{ server: Server; params: { id: string } }> {
  const number = parseNumber(given, "proposal", "rove proposals");
  const server = await connect();
  const [found] = (await server.call("listProposals", { query: { number } })).items;
  if (!found) throw new CommandError(`There is no proposal ${number}, or it is not yours to see.`);
  return { server, params: { id: found.id } };
}

export async function list({ json }: Json): Promise<void> {
  const server = await connect();
  const proposals = await readPages((query) => server.call("listProposals", { query }));
  if (json) return stdout.json({ items: proposals });
  if (proposals.length === 0) {
    const { isSetUp } = await server.call("listProposals", { query: {} });
    const advice = isSetUp
      ? "In a conversation, say “remember how we did this”."
      : "An admin can set them up under Settings → Proposals.";
    return stdout.line(["dim", `There are no proposals. ${advice}`]);
  }
  const rows = proposals.map((each): Row => {
    const { number, title, author, movedAt, status } = each;
    return [
      STYLES[status],
      [`${number}`, labelOf(each), excerpt(title, 50), author.name, clock(movedAt)],
    ];
  });
  table(stdout, [["dim", ["No.", "Status", "Title", "Author", "Moved"]], ...rows]);
}

function showStanding(proposal: Proposal): void {
  stdout.line(["bold", `Proposal ${proposal.number}: ${proposal.title}`]);
  paragraph(stdout, STYLES[proposal.status], `${labelOf(proposal)}. ${proposal.standing}`);
}

export async function show(number: string, { json }: Json): Promise<void> {
  const { server, params } = await find(number);
  const proposal = await server.call("getProposal", { params });
  if (json) return stdout.json(proposal);
  const { draft, links, timeline, diff, trial, evidence, failedCheck, approvalId } = proposal;
  showStanding(proposal);
  if (approvalId) stdout.line(["dim", "Decide it with `rove approvals`."]);
  for (const { label, url } of [
    { label: "In Rove", url: server.origin + pathOf(proposal) },
    ...links,
  ])
    stdout.line(["dim", `${label}: `], ["cyan", url]);

  heading("Summary");
  showLines([draft.summary, ...draft.bullets.map((bullet) => `- ${bullet}`)].join("\n"));
  if (trial) showTrial(proposal.number, trial);
  heading("Timeline");
  for (const { at, text } of timeline) paragraph(stdout, [], `${clock(at)}  ${text}`);
  if (diff) {
    heading(`Diff of commit ${diff.commit}`);
    for (const { name, diff: lines } of diff.changes) {
      stdout.line(name);
      if (lines) showLines(lines, DIFF_STYLES);
    }
  } else {
    heading(`Skill ${draft.skillName}`);
    showLines(draft.skillContent);
  }
  if (evidence.length > 0 || failedCheck) heading("Evidence");
  for (const { check, found } of evidence) paragraph(stdout, [], `✓ ${check}: ${found}`);
  if (failedCheck) stdout.line(["red", `✗ ${failedCheck}`]);
}

export async function retry(number: string): Promise<void> {
  const { server, params } = await find(number);
  showStanding(await server.call("retryProposal", { params }));
}

export async function override(
  number: string,
  { reason, ...options }: { reason: string } & Yes,
): Promise<void> {
  const { server, params } = await find(number);
  const { trial, ...proposal } = await server.call("getProposal", { params });
  if (!trial) throw new CommandError("No test case has been run for this proposal.");
  if (trial.isOverridable) {
    showTrial(proposal.number, { ...trial, isOverridable: false });
    await confirm(options, "Let it be activated all the same?");
  }
  await server.call("overrideCases", { params, body: { commit: trial.commit, reason } });
  done(`Overrode the test cases of proposal ${proposal.number}.`);
}

export async function cancel(number: string): Promise<void> {
  const { server, params } = await find(number);
  showStanding(await server.call("cancelProposal", { params }));
}
