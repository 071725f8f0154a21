import { expect } from "vitest";
import { eventually, startRove } from "../support/rove.ts";
import { buttonsOf, type SlackMessage, startSlack, textOf } from "../support/slack.ts";

export const SETTINGS = {
  enabled: true,
  allowedUsers: ["U_ASKER", "U_ADMIN", "U_SECOND", "U_VIEWER"],
  allowedChannels: ["C_OPS", "C_SHARED"],
  adminUsers: ["U_ADMIN", "U_SECOND"],
  allowDM: false,
  approvalsChannel: null,
};

/** Rove and a Slack workspace, joined as an admin would: manifest first, then the tokens. */
export async function startWorkspace(mode: "http" | "socket", env = {}) {
  const slack = await startSlack();
  const rove = await startRove({ env: { ROVE_SLACK_API_URL: slack.apiUrl, ...env } });
  for (const name of ["Asker", "Admin", "Second", "Viewer", "Stranger"])
    slack.users.set(`U_${name.toUpperCase()}`, { name, email: `${name}@slack.example.com` });
  for (const name of ["ops", "other", "approvals", "shared"])
    slack.channels.set(`C_${name.toUpperCase()}`, { name, kind: "public" });
  slack.channels.set("D_ASKER", { kind: "dm", user: "U_ASKER" });
  slack.install((await rove.api.call("getSlackManifest", { query: { mode } })).manifest);
  const { botToken, signingSecret, appToken } = slack;
  const secrets = mode === "http" ? { botToken, signingSecret } : { botToken, appToken };
  await rove.api.call("saveSlack", { body: { ...SETTINGS, ...secrets } });

  const bot = `<@${slack.botUserId}>`;
  const posts = ({ channel, ts, thread_ts }: SlackMessage) =>
    slack.thread(channel, thread_ts ?? ts).filter(({ user }) => user === slack.botUserId);
  const shown = (message: SlackMessage, text: string | RegExp) =>
    eventually(() => {
      const found = posts(message).findLast((post) => textOf(post).match(text));
      if (!found) throw new Error(`No ${text} in: ${posts(message).map(textOf).join(" | ")}`);
      return found;
    });

  return {
    slack,
    rove,
    bot,
    posts,
    shown,
    configure: (changes = {}) => rove.api.call("saveSlack", { body: { ...SETTINGS, ...changes } }),
    mention: async (text: string, more = {}) =>
      (await slack.say({ user: "U_ASKER", channel: "C_OPS", text: `${bot} ${text}`, ...more }))
        .message,
    card: (message: SlackMessage) => shown(message, /^Approval needed/),
    labels: (message: SlackMessage) => buttonsOf(message).map(({ label }) => label),
    whispered: (user: string, text: RegExp) =>
      eventually(() =>
        expect(slack.ephemerals).toContainEqual(
          expect.objectContaining({ user, text: expect.stringMatching(text) }),
        ),
      ),
    conversationOf: async ({ ts, thread_ts }: SlackMessage): Promise<string | undefined> =>
      (
        await rove.sql("select conversation_id from threads where thread = $1", [thread_ts ?? ts])
      )[0]?.conversation_id,
    /** Waits until every stored message has had its turn and everything has been posted. */
    settled: () =>
      eventually(async () =>
        expect(
          await rove.sql(`select from arrivals union all select from undelivered_events
            union all select from deliveries where finished_at is null
            union all select from turns where status <> 'finished'`),
        ).toEqual([]),
      ),
  };
}
