import type * as types from "@slack/types";
import { type Approval, describeStatus } from "../../../core/approvals.ts";
import { showArguments } from "../../../core/arguments.ts";
import { THROUGH } from "../../../core/people.ts";
import { describeRequirement } from "../../../core/policy/requirements.ts";
import { BUTTONS, REASON_FIELD } from "../../../core/slack.ts";
import { excerpt, head, plural, printable } from "../../../core/text.ts";
import {
  bold,
  button,
  buttons,
  code,
  codeBlock,
  label,
  lines,
  link,
  type Payload,
  type Piece,
  time,
} from "./blocks.ts";
import { escapeText } from "./rich-text.ts";

/** Both are measured as sent: the first once escaped, the second as JSON. */
const MAX_TEXT_LENGTH = 2900;
const MAX_BLOCK_LENGTH = 6000;
const CUT_LENGTH = 300;
const MAX_LISTED = 4;

const TITLES: Record<Approval["status"], string> = {
  pending: "Approval needed",
  approved: "Approved",
  denied: "Denied",
  expired: "Expired",
  cancelled: "Withdrawn",
  stale: "Void",
};

function brief(text: string, length = 200): string {
  return excerpt(printable(text), length);
}

function standing(approval: Approval): Piece[][] {
  const { status, decision, requirements, votes, expiresAt } = approval;
  if (status === "pending") {
    const needs = requirements.slice(0, MAX_LISTED).map((each) => {
      const reason = each.reason ? ` ${brief(each.reason)}` : "";
      return [`Needs ${brief(describeRequirement(each))}.${reason}`];
    });
    const voters = brief(votes.map(({ by }) => by.name).join(", "));
    return [
      ...needs,
      ...(voters ? [[`Approved so far by ${voters}.`]] : []),
      ["Expires ", time(expiresAt), "."],
    ];
  }
  if (status === "expired") return [["Nobody approved it by ", time(expiresAt), "."]];
  if (!decision || status === "stale") return [[brief(describeStatus(approval), 400)]];
  const names = status === "approved" ? votes.map(({ by }) => by.name) : [decision.by.name];
  const verdict = [
    `${TITLES[status]} by ${brief(names.join(", "))} ${THROUGH[decision.channel]}, `,
    time(decision.at),
    ".",
  ];
  return decision.reason ? [verdict, [`Reason: ${brief(decision.reason, 400)}`]] : [verdict];
}

function choices({ id, digest }: Approval, isWhole: boolean): types.AnyBlock[] {
  const value = `${id} ${digest}`;
  const deny = button(BUTTONS.deny, "Deny", value, "danger");
  return [
    {
      type: "input",
      block_id: REASON_FIELD,
      optional: true,
      label: label("Reason"),
      element: {
        type: "plain_text_input",
        action_id: REASON_FIELD,
        max_length: 2000,
        placeholder: label("If you deny it, tell Rove why"),
      },
    },
    isWhole ? buttons(button(BUTTONS.approve, "Approve", value, "primary"), deny) : buttons(deny),
  ];
}

/** Approve is offered only where the whole request can be read. */
export function renderCard(approval: Approval, roveUrl: string, isReminder: boolean): Payload {
  const { id, status, tool, input, summary, warning, requester, editors } = approval;
  const { command, fields } = showArguments(input);
  const whole = [command ?? [], fields.map(([name, value]) => `${name}: ${value}`)].flat();
  const [first = "(no arguments)", ...others] = command ? whole : [whole.join("\n") || undefined];
  // The other arguments have a block of their own, so that no command can pass for one.
  const texts = [first, others.join("\n")].filter(Boolean);
  const isWhole =
    escapeText(texts.join("")).length <= MAX_TEXT_LENGTH &&
    JSON.stringify(texts.map(codeBlock)).length <= MAX_BLOCK_LENGTH;

  const url = `${roveUrl}/approvals?id=${id}`;
  const title = isReminder && status === "pending" ? "Reminder: approval needed" : TITLES[status];
  const edited =
    editors.length > 0 ? `, edited by ${editors.map(({ name }) => name).join(", ")}` : "";
  const origin = brief(`asked by ${requester.name}${edited}`);
  const cut = `Cut short: it has ${plural(texts.join("").length, "character")}. `;
  return {
    text: escapeText(`${title}: ${brief(tool)}, ${origin}. ${url}`),
    blocks: [
      lines([bold(title), " · ", code(brief(tool)), ` · ${origin}`]),
      ...(isWhole ? texts : [`${head(first, CUT_LENGTH)}…`]).map(codeBlock),
      lines(
        ...(isWhole
          ? []
          : [[bold(cut), link("Read all of it in Rove", url), ", where it can be approved."]]),
        [brief(summary, 400)],
        ...(warning ? [[bold(`⚠ ${brief(warning, 400)}`)]] : []),
        ...standing(approval),
        ...(isWhole ? [[link("Open in Rove", url)]] : []),
      ),
      ...(status === "pending" ? choices(approval, isWhole) : []),
    ],
  };
}
