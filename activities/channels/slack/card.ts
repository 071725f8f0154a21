import type * as types from "@slack/types";
import { type Approval, describeStatus } from "../../../core/approvals.ts";
import { argumentTexts, sectionsOf, titleOf } from "../../../core/arguments.ts";
import { THROUGH } from "../../../core/people.ts";
import { describeRequirement } from "../../../core/policy/requirements.ts";
import { offersTime, timingOf } from "../../../core/run-time.ts";
import { BUTTONS, REASON_FIELD, TIME_FIELD } from "../../../core/slack.ts";
import { excerpt, head, plural, printable } from "../../../core/text.ts";
import {
  bold,
  button,
  buttons,
  code,
  codeBlock,
  confirmedButton,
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
/** Room for what is said of each of a guarded change's three calls. */
const MAX_NOTE_LENGTH = 1000;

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

function headline({ status, asleepUntil, outcome }: Approval): string {
  if (asleepUntil) return "Approved for later";
  return status === "approved" && outcome === "cancelled"
    ? "Approved, then called off"
    : TITLES[status];
}

function standing(approval: Approval): Piece[][] {
  const { status, decision, requirements, votes, expiresAt } = approval;
  if (status === "pending") {
    // One vote counts for every rule that asks the same, so it is said once.
    const alike = [...Map.groupBy(requirements, describeRequirement)];
    const needs = alike.slice(0, MAX_LISTED).map(([need, rules]) => {
      const reasons = rules.flatMap(({ reason }) => (reason ? brief(reason) : [])).join(" ");
      return [`Needs ${brief(need)}. ${excerpt(reasons, 400)}`.trim()];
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
  const deciders = Map.groupBy(status === "approved" ? votes : [decision], (each) => each.channel);
  const names = [...deciders].map(
    ([channel, group]) => `${brief(group.map(({ by }) => by.name).join(", "))} ${THROUGH[channel]}`,
  );
  const verdict = [
    `${TITLES[status]} by ${brief(names.join(" and "), 400)}, `,
    time(decision.at),
    ".",
  ];
  return decision.reason ? [verdict, [`Reason: ${brief(decision.reason, 400)}`]] : [verdict];
}

function timing(approval: Approval): Piece[][] {
  return timingOf(approval).map((sentence) =>
    sentence.map((part) =>
      part instanceof Date ? time(part.toISOString()) : head(printable(part), 500),
    ),
  );
}

export function revokeButton(conversationId: string, callId: string): types.Button {
  return confirmedButton(BUTTONS.revoke, "Revoke", `${conversationId} ${callId}`, {
    title: "Revoke this call?",
    text: "It will not run. To run it after all, someone has to ask for it again.",
  });
}

function choices(approval: Approval, isWhole: boolean): types.AnyBlock[] {
  const { id, digest, status, asleepUntil, conversationId, callId } = approval;
  if (asleepUntil) return [buttons(revokeButton(conversationId, callId))];
  if (status !== "pending") return [];
  const value = `${id} ${digest}`;
  // The time has a button of its own, so that a pick which Slack lost can never mean "now".
  const later: types.ActionsBlock = {
    type: "actions",
    block_id: TIME_FIELD,
    elements: [
      { type: "datetimepicker", action_id: TIME_FIELD },
      button(BUTTONS.approveFor, "Approve for this time", value),
    ],
  };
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
    ...(isWhole && offersTime(approval) ? [later] : []),
  ];
}

/** The other arguments have a block of their own, so that no command can pass for one, nor for a title. */
function request(approval: Approval): { texts: string[]; blocks: types.AnyBlock[] } {
  const sections = sectionsOf(approval).map((section, index) => {
    const title = titleOf(section, index);
    const given = argumentTexts(section.input).filter(Boolean);
    const texts = given.length > 0 ? given : ["(no arguments)"];
    const heading = title ? [lines([bold(title)])] : [];
    return { texts, blocks: [...heading, ...texts.map(codeBlock)] };
  });
  return {
    texts: sections.flatMap(({ texts }) => texts),
    blocks: sections.flatMap(({ blocks }) => blocks),
  };
}

/** Approve is offered only where the whole request can be read. */
export function renderCard(approval: Approval, roveUrl: string, isReminder: boolean): Payload {
  const { id, status, tool, summary, warning, requester, editors } = approval;
  const { texts, blocks } = request(approval);
  const isWhole =
    escapeText(texts.join("")).length <= MAX_TEXT_LENGTH &&
    JSON.stringify(blocks).length <= MAX_BLOCK_LENGTH;

  const url = `${roveUrl}/approvals?id=${id}`;
  const title =
    isReminder && status === "pending" ? "Reminder: approval needed" : headline(approval);
  const edited =
    editors.length > 0 ? `, edited by ${editors.map(({ name }) => name).join(", ")}` : "";
  const origin = brief(`asked by ${requester.name}${edited}`);
  const cut = `Cut short: it has ${plural(texts.join("").length, "character")}. `;
  return {
    text: escapeText(`${title}: ${brief(tool)}, ${origin}. ${url}`),
    blocks: [
      lines([bold(title), " · ", code(brief(tool)), ` · ${origin}`]),
      ...(isWhole ? blocks : [codeBlock(`${head(texts[0] ?? "", CUT_LENGTH)}…`)]),
      lines(
        ...(isWhole
          ? []
          : [[bold(cut), link("Read all of it in Rove", url), ", where it can be approved."]]),
        [brief(summary, MAX_NOTE_LENGTH)],
        ...(warning ? [[bold(`⚠ ${brief(warning, MAX_NOTE_LENGTH)}`)]] : []),
        ...standing(approval),
        ...timing(approval),
        ...(isWhole ? [[link("Open in Rove", url)]] : []),
      ),
      ...choices(approval, isWhole),
    ],
  };
}
