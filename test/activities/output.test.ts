import { expect, test } from "vitest";
import { approve, deny, startChat, watch } from "../support/chat.ts";
import { command } from "../support/model-server.ts";
import { eventually, MODEL_KEY, SECRET, SETUP_SECRET, startRove } from "../support/rove.ts";

const rove = await startRove({ env: { ROVE_LOG_LEVEL: "debug" } });
const { api, model } = rove;

test("NUL and bytes that are not UTF-8 are stored with visible replacements, and the command runs once", async () => {
  const chat = await startChat(rove);
  model.script({
    text: "x\0\ud83d",
    calls: [command(String.raw`echo a >> marks.txt; printf 'a\000b\377 %s' '\u0000'`)],
  });
  expect((await chat.askAndApprove("nul \0 half \ud83d literal \\u0000")).reason).toBe("answered");

  expect(await chat.results()).toEqual([{ status: "succeeded", output: "a␀b\ufffd \\u0000" }]);
  expect((await chat.eventsOf("message.added")).map(({ message }) => message.text)).toEqual([
    "nul ␀ half \ufffd literal \\u0000",
    "x␀\ufffd",
    "OK.",
  ]);
  expect(await rove.marks(chat.id)).toEqual(["a"]);
});

test("a character that the model splits between chunks stays whole", async () => {
  const chat = await startChat(rove);
  model.script({ text: ["a\ud83d", "\ude00b"], delayMs: 300 });
  await chat.ask("Go");
  expect(await chat.answers()).toEqual(["a😀b"]);
});

test("of 100 MB of output, both ends are kept and the conversation goes on", async () => {
  const chat = await startChat(rove);
  const viewer = await watch(api, chat.id);
  model.script({
    calls: [
      command("echo first; yes 0123456789 | head -c 100000000; echo last", { timeoutSeconds: 100 }),
    ],
  });
  expect((await chat.askAndApprove()).reason).toBe("answered");

  const [{ status, output }] = await chat.results();
  expect(status).toBe("succeeded");
  expect(output).toMatch(
    /^first\n.{11000,12000}\[… 99,9\d\d,\d{3} characters left out …\].{11000,12000}last\n$/s,
  );
  expect(viewer.text("tool.output").length).toBeLessThan(250_000);
  expect((await chat.ask("hello")).reason).toBe("answered");
});

test("known secrets are masked everywhere, live and across chunks too", async () => {
  const chat = await startChat(rove);
  const viewer = await watch(api, chat.id);
  const decode = (text) => `echo ${btoa(text)} | base64 -d`;
  const print = `env; ${decode(`${SECRET} plain-wo`)}; sleep 0.4; echo rds-42; sleep 0.4`;
  model.script(
    { calls: [command(print), command("ls"), command(`curl -H 'Authorization: ${MODEL_KEY}'`)] },
    { reasoning: MODEL_KEY, text: ["It is plain", "-words", "-42."], delayMs: 50 },
  );
  const turnId = await chat.send(`My key is ${MODEL_KEY}`);
  const [first, second] = await chat.pending(2);
  await deny(api, second, `Not with ${SETUP_SECRET}`);
  await approve(api, first);
  await chat.finished(turnId);
  await eventually(() => expect(viewer.events.at(-1)?.type).toBe("turn.finished"));

  expect((await chat.results()).map(({ output }) => output)).toEqual([
    expect.stringContaining("one of Rove's own secrets"),
    expect.stringContaining("Not with [secret]"),
    expect.stringMatching(/\[secret\] \[secret\]\n$/),
  ]);
  expect(await chat.answers()).toEqual(["It is [secret]."]);
  const [{ dump }] = await rove.sql("select database_to_xml(true, false, '')::text as dump");
  const prompts = model.requests.map(({ messages }) => messages);
  const tap = await (await api.open("tap", { query: { tail: 100 } })).text();
  const everything = JSON.stringify([
    dump,
    prompts,
    tap,
    rove.log(),
    viewer.events,
    viewer.text(),
    viewer.text("tool.output"),
  ]);
  expect(dump).toContain("My key is [secret]");
  for (const secret of [
    MODEL_KEY,
    "plain-wo",
    SECRET,
    SETUP_SECRET,
    rove.token,
    rove.recoveryKey,
  ]) {
    expect(everything).not.toContain(secret);
  }
});
