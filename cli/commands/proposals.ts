import { labelOf, type Proposal, type ProposalSummary, pathOf } from "../../core/proposals.ts";
import { excerpt, revealed } from "../../core/text.ts";
import { connect, type Server } from "../connect.ts";
import { CommandError } from "../errors.ts";
import { type Style, stdout } from "../terminal/screen.ts";
import { type Row, table } from "../terminal/table.ts";
import { clock } from "../terminal/time.ts";
import { paragraph } from "../terminal/wrap.ts";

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
  const number = Number(/^#?([1-9]\d{0,8})$/.exec(given.trim())?.[1]);
  if (!number)
    throw new CommandError("Expected a proposal's number, as `rove proposals` lists it.");
  const server = await connect();
  const [found] = (await server.call("listProposals", { query: { number } })).items;
  if (!found) throw new CommandError(`There is no proposal ${number}, or it is not yours to see.`);
  return { server, params: { id: found.id } };
}

export async function list({ json }: { json?: boolean }): Promise<void> {
  const server = await connect();
  const proposals: ProposalSummary[] = [];
  let cursor: string | undefined;
  let isSetUp = true;
  do {
    const page = await server.call("listProposals", { query: { cursor, limit: 200 } });
    proposals.push(...page.items);
    cursor = page.nextCursor;
    isSetUp = page.isSetUp;
  } while (cursor);
  if (json) return stdout.json(proposals);
  if (proposals.length === 0) {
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

function heading(text: string): void {
  stdout.line();
  stdout.line(["bold", text]);
}

function showStanding(proposal: Proposal): void {
  stdout.line(["bold", `Proposal ${proposal.number}: ${proposal.title}`]);
  paragraph(stdout, STYLES[proposal.status], `${labelOf(proposal)}. ${proposal.standing}`);
}

/** The margin keeps a skill's lines from passing for Rove's own. */
function showLines(text: string, styles: Record<string, Style> = {}): void {
  for (const line of text.trimEnd().split(/\r?\n/))
    stdout.line(["dim", "│ "], [styles[line.charAt(0)] ?? [], revealed(line)]);
}

export async function show(number: string, { json }: { json?: boolean }): Promise<void> {
  const { server, params } = await find(number);
  const proposal = await server.call("getProposal", { params });
  if (json) return stdout.json(proposal);
  const { draft, links, timeline, diff, evidence, failedCheck, approvalId } = proposal;
  showStanding(proposal);
  if (approvalId) stdout.line(["dim", "Decide it with `rove approvals`."]);
  for (const { label, url } of [
    { label: "In Rove", url: server.origin + pathOf(proposal) },
    ...links,
  ])
    stdout.line(["dim", `${label}: `], ["cyan", url]);

  heading("Summary");
  showLines([draft.summary, ...draft.bullets.map((bullet) => `- ${bullet}`)].join("\n"));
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

export async function cancel(number: string): Promise<void> {
  const { server, params } = await find(number);
  showStanding(await server.call("cancelProposal", { params }));
}
