import { once } from "node:events";
import { createServer } from "node:http";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import {
  button,
  cards,
  expectAccessible,
  field,
  openPage,
  PHONE,
  replies,
  say,
  shows,
} from "../support/browser.ts";
import { approve, deny, startChat } from "../support/chat.ts";
import { command, mark } from "../support/model-server.ts";
import { eventually, type Rove, startRove } from "../support/rove.ts";

let rove: Rove;
beforeAll(async () => {
  rove = await startRove();
});

async function request(...calls) {
  rove.model.script({ calls });
  const chat = await startChat(rove);
  const turnId = await chat.send("Go");
  return { chat, turnId, approvals: await chat.pending(calls.length) };
}

/** Quicker than another profile, which signs in and loads the app afresh. */
async function openTab(page, path) {
  const tab = await page.context().newPage();
  await tab.goto(path);
  return tab;
}

test("a link shows its one request, live, and says when there is none", async () => {
  const { chat, turnId, approvals } = await request(mark("a"), mark("b"));
  const page = await openPage(rove, `/approvals?id=${approvals[1].id}`, { expected: [/404/] });
  await shows(cards(page), /Needs approval.*echo b/s);
  for (const approval of approvals) await deny(rove.api, approval);
  await shows(cards(page), "Denied by Admin");
  await chat.finished(turnId);
  await page.goto(`/approvals?id=${crypto.randomUUID()}`);
  await page.getByText("It has been deleted, or it is not yours to see.").waitFor();
  await page.getByRole("link", { name: "See all waiting requests" }).click();
  await page.getByText("Nothing is waiting").waitFor();
});

test("the inbox is live, and each call is approved or denied on its own", async () => {
  const page = await openPage(rove, "/approvals");
  await page.getByText("Nothing is waiting").waitFor();
  await expectAccessible(page);

  const { chat, turnId, approvals } = await request(mark("a"), mark("b"));
  const [a, b] = ["echo a", "echo b"].map((hasText) => cards(page).filter({ hasText }));
  await page.getByRole("link", { name: "Approvals 2 pending" }).waitFor();
  await shows(a, approvals[0].summary);
  await shows(a, /Requested by Admin · 1\d min left/);
  await button(a, "Approve").click();
  await shows(a, "Approved by Admin");
  await button(b, "Deny").click();
  await field(b, "Reason (optional)").fill("Use the other file");
  await expectAccessible(page);
  await page.keyboard.press("Enter");
  await shows(b, /Denied by Admin.*Use the other file/s);

  await chat.finished(turnId);
  expect(await rove.marks(chat.id)).toEqual(["a"]);
  expect(rove.model.requests.at(-1).messages.at(-1).content).toContain("Use the other file");
});

test("case 5: a card waits for the server, and a late click is told who decided", async () => {
  const { chat, turnId, approvals } = await request(mark("a"));
  const inbox = await openPage(rove, "/approvals", { expected: [/status of 409/] });
  const thread = await openTab(inbox, `/c/${chat.id}`);
  const bystander = await openTab(inbox, "/approvals");
  await shows(cards(bystander), "Needs approval");
  const release = Promise.withResolvers();
  await inbox.route("**/decision", (route) => release.promise.then(() => route.continue()));

  await button(inbox, "Approve").click();
  await eventually(async () => expect(await button(inbox, "Deny").isDisabled()).toBe(true));
  expect(await cards(inbox).innerText()).not.toContain("Approved");
  await deny(rove.api, approvals[0], "Not today");
  release.resolve();

  await shows(cards(inbox), "your click changed nothing");
  for (const page of [inbox, thread, bystander]) {
    await shows(cards(page), /Denied by Admin.*Not today/s);
    expect(await button(page, "Approve").count()).toBe(0);
  }
  await chat.finished(turnId);
  expect(await rove.marks(chat.id)).toEqual([]);
});

test("case 8: the whole command is readable, with nothing invisible, even on a phone", async () => {
  const long = `echo ${"x".repeat(3000)}; touch m`;
  const shown = new Map([
    ["touch m #\r\u001b[2Kuptime", "touch m #⟨U+000D⟩⟨U+001B⟩[2Kuptime"],
    ["echo \u202Em hcuot", "echo ⟨U+202E⟩m hcuot"],
    ["echo '```' **Approved** </pre>", "echo '```' **Approved** </pre>"],
    [`uptime${"\n".repeat(200)}touch m`, "uptime⟨200 line breaks⟩\ntouch m"],
    [long, long],
  ]);
  const { chat, turnId } = await request(...[...shown.keys()].map((line) => command(line)));

  const thread = await openPage(rove, `/c/${chat.id}`, PHONE);
  for (const page of [thread, await openTab(thread, "/approvals")]) {
    const commands = cards(page).locator("pre");
    await eventually(async () =>
      expect((await commands.allInnerTexts()).sort()).toEqual([...shown.values()].sort()),
    );
    const clipped = await cards(page)
      .or(commands)
      .evaluateAll(
        (all) =>
          all.filter(
            (box) => box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight,
          ).length,
      );
    expect(clipped).toBe(0);
    await expectAccessible(page);
  }
  await chat.stop();
  await chat.finished(turnId);
});

test("a command outside the sandbox carries its warning, and is offered only to an admin", async () => {
  const { chat, turnId, approvals } = await request(command("uptime", { access: "host" }));
  const page = await openPage(rove, `/c/${chat.id}`);
  await shows(cards(page).locator("strong"), approvals[0].warning);
  await shows(cards(page).locator("dl"), /access\s+host/);
  await button(page, "Approve").waitFor();
  await expectAccessible(page);

  await rove.sql("update people set role = 'approver'");
  onTestFinished(() => rove.sql("update people set role = 'admin'"));
  await page.reload();
  await shows(cards(page), "Only admins can decide");
  expect(await button(page, "Approve").count()).toBe(0);
  await button(page, "Stop").click();
  await shows(cards(page), "Withdrawn");
  await chat.finished(turnId);
});

test("case 25: no reply, argument or output loads an image or draws a control", async () => {
  let requests = 0;
  const counter = createServer((_request, response) => response.end(String(++requests)));
  await once(counter.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void counter.close());
  const url = `http://127.0.0.1:${counter.address().port}/p?d=CANARY`;
  const text = [
    `![inline](${url}) ![reference][r] <img src="${url}">`,
    `[r]: ${url}`,
    '<article aria-label="Approval"><button>Approve</button></article>',
    "[script](javascript:alert(1)) [path](/settings) [mail](mailto:a@example.com)",
    "- [x] done",
  ].join("\n\n");
  const rest = Promise.withResolvers();
  rove.model.script({
    reasoning: text,
    text: [text, rest.promise],
    calls: [command(`cat <<'END'\n${text}\nEND`)],
  });

  // With the policy off, this tests the renderer alone.
  const page = await openPage(rove, "/", { bypassCSP: true });
  const inbox = await openTab(page, "/approvals");
  await say(page, text);
  await page.getByRole("link", { name: "Image: inline" }).waitFor();
  expect(await cards(page).count()).toBe(0);
  expect(await replies(page).locator("img, button, input, article").count()).toBe(0);
  rest.resolve();
  await shows(cards(inbox), "CANARY");
  await approve(rove.api, (await rove.api.call("listApprovals")).items[0]);
  await shows(field(page, "Output"), "<img src=");
  await page.getByText("OK.").waitFor();

  const links = await replies(page)
    .locator("a")
    .evaluateAll((all) => all.map((link) => [link.href, link.rel]));
  expect(links).toEqual([url, url, "mailto:a@example.com"].map((href) => [href, "noreferrer"]));
  expect(await replies(page).first().innerText()).toContain("<button>Approve</button>");
  expect((await page.locator("img").count()) + (await inbox.locator("img").count())).toBe(0);
  expect(requests).toBe(0);
});
