import { z } from "zod";
import { slackRoutes } from "../../core/api/slack.ts";
import { SlackSettings } from "../../core/slack.ts";
import { excerpt } from "../../core/text.ts";

/** Ids as people paste them: with commas or quotes, or inside Slack's links to a profile or channel. */
export function idsIn(text = ""): string[] {
  const words = text.match(/[^\s,;"'[\]]+/g) ?? [];
  return [...new Set(words.map((word) => /\/(?:archives|team)\/(\w+)/.exec(word)?.[1] ?? word))];
}

const LISTS = ["allowedUsers", "allowedChannels", "adminUsers"] as const;

export const Fields = z.preprocess((values: Record<string, string>, context) => {
  const refuse = (name: string, message: string): void =>
    context.addIssue({ code: "custom", path: [name], message });
  const lists = Object.fromEntries(LISTS.map((name) => [name, idsIn(values[name])]));
  for (const name of LISTS) {
    const [issue] = SlackSettings.shape[name].safeParse(lists[name]).error?.issues ?? [];
    const wrong = lists[name]?.[Number(issue?.path[0])];
    if (wrong) refuse(name, `“${excerpt(wrong, 40)}” is not an ID. ${issue?.message}.`);
  }
  const allowed = new Set(lists.allowedUsers);
  const stranger = lists.adminUsers?.find((user) => !allowed.has(user));
  if (stranger) refuse("adminUsers", `Add ${stranger} to the allowed users too.`);
  return {
    ...lists,
    enabled: "enabled" in values,
    allowDM: "allowDM" in values,
    approvalsChannel: idsIn(values.approvalsChannel).join(" ") || null,
    // An empty field keeps what is saved. HTTP has no field for an app token, and removes it.
    botToken: values.botToken?.trim() || undefined,
    signingSecret: values.signingSecret?.trim() || undefined,
    appToken: values.appToken === undefined ? "" : values.appToken.trim() || undefined,
  };
}, slackRoutes.saveSlack.body);
