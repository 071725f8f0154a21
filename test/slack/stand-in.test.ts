import { SocketModeClient } from "@slack/socket-mode";
import { LogLevel, WebClient } from "@slack/web-api";
import { beforeAll, expect, test } from "vitest";
import { type Slack, startSlack } from "../support/slack.ts";

// The other tests lean on the stand-in's objections, so these show that it has them.

let slack: Slack;
let web: WebClient;
const post = { channel: "C1", text: "hi", unfurl_links: false, unfurl_media: false };

beforeAll(async () => {
  slack = await startSlack();
  slack.users.set("U1", { name: "Ada" });
  slack.channels.set("C1", { name: "ops", kind: "public" });
  slack.install({
    display_information: { name: "Rove" },
    features: { bot_user: { display_name: "Rove" } },
    oauth_config: { scopes: { bot: ["chat:write", "channels:history", "app_mentions:read"] } },
    settings: {
      socket_mode_enabled: true,
      event_subscriptions: { bot_events: ["app_mention", "message.channels"] },
    },
  });
  web = new WebClient(slack.botToken, {
    slackApiUrl: slack.apiUrl,
    retryConfig: { retries: 0 },
    logLevel: LogLevel.ERROR,
  });
});

test("the stand-in objects to pings, unfurling, broken limits and missing scopes", async () => {
  const { ts = "" } = await web.chat.postMessage({ channel: "C1", text: "<!here>" });
  await expect(web.chat.update({ channel: "C1", ts, text: "a".repeat(4001) })).rejects.toThrow(
    "msg_too_long",
  );
  await expect(web.chat.postMessage({ ...post, blocks: [{ type: "section" }] })).rejects.toThrow(
    "invalid_blocks",
  );
  await expect(web.users.info({ user: "U1" })).rejects.toThrow("missing_scope");
  expect(slack.violations.splice(0).join()).toMatch(/unfurl.*ping.*msg_too_long.*invalid_blocks/);
});

test("a post whose answer was lost is found by paging, with its metadata only if asked", async () => {
  const { ts } = slack.addMessage({ channel: "C1", user: "U1", text: "parent" });
  slack.addMessage({ channel: "C1", user: "U1", text: "reply", thread: ts });
  const metadata = { event_type: "delivery", event_payload: { id: "1" } };
  slack.fail("chat.postMessage", "drop", { after: true });
  await expect(web.chat.postMessage({ ...post, thread_ts: ts, metadata })).rejects.toThrow();
  const first = await web.conversations.replies({ channel: "C1", ts, limit: 1 });
  const rest = { channel: "C1", ts, cursor: first.response_metadata?.next_cursor };
  expect((await web.conversations.replies(rest)).messages?.[1]).not.toHaveProperty("metadata");
  expect(
    (await web.conversations.replies({ ...rest, include_all_metadata: true })).messages,
  ).toMatchObject([{ text: "parent" }, { text: "hi", metadata }]);
});

test("what a deaf socket missed is sent again on the next one", async () => {
  const client = new SocketModeClient({
    appToken: slack.appToken,
    clientPingTimeout: 300,
    logLevel: LogLevel.ERROR,
    clientOptions: { slackApiUrl: slack.apiUrl },
  });
  const heard: unknown[] = [];
  client.on("slack_event", ({ ack, body, retry_num }) => {
    heard.push([body.event.type, retry_num > 0]);
    return ack();
  });
  await client.start();
  slack.sockets.goDeaf();
  const { statuses } = await slack.say({
    user: "U1",
    channel: "C1",
    text: `<@${slack.botUserId}> hi`,
  });
  await client.disconnect();
  expect(statuses).toEqual([200, 200]);
  expect(heard).toEqual([
    ["app_mention", true],
    ["message", true],
  ]);
});
