import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { askWith } from "../../activities/channels/slack/client.ts";
import { holdSocket } from "../../activities/channels/slack/socket.ts";
import { eventually } from "../support/rove.ts";
import { startSlack } from "../support/slack.ts";

const slack = await startSlack();
slack.channels.set("C1", { name: "ops", kind: "public" });

const settingsFor = (ROVE_SLACK_API_URL: string) => ({
  ROVE_URL: "https://rove.example.com",
  ROVE_ALLOWED_PRIVATE_HOSTS: [],
  ROVE_SLACK_API_URL,
});

const postTo = (apiUrl: string) =>
  askWith(
    settingsFor(apiUrl),
    slack.botToken,
  )((web) =>
    web.chat.postMessage({ channel: "C1", text: "hi", unfurl_links: false, unfurl_media: false }),
  );

test("a post that never reached Slack is worth another try, and one whose answer was lost is in doubt", async () => {
  const gone = createServer().listen(0, "127.0.0.1");
  await once(gone, "listening");
  const { port } = gone.address();
  await once(gone.close(), "close");
  await expect(postTo(`http://127.0.0.1:${port}/api/`)).rejects.toMatchObject({ kind: "passing" });

  slack.fail("chat.postMessage", "drop", { after: true });
  await expect(postTo(slack.apiUrl)).rejects.toMatchObject({ kind: "doubtful" });
});

test("when Slack asks for a fresh socket, the old one stays open until the new one is", async () => {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const openAtGreeting = [];
  const on = { receive: async () => {}, noteUp: () => openAtGreeting.push(slack.sockets.open) };
  const basics = { settings: settingsFor(slack.apiUrl), log: console };
  const held = holdSocket(basics, slack.appToken, on, stop.signal);
  await eventually(() => expect(openAtGreeting).toEqual([1]));

  const closeOld = slack.sockets.refresh();
  await eventually(() => expect(openAtGreeting).toEqual([1, 2]));
  closeOld();
  await eventually(() => expect(slack.sockets.open).toBe(1));

  slack.sockets.cut();
  expect(await held).toMatch(/The socket closed/);
  expect(slack.sockets.opened).toBe(2);
});
