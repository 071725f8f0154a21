import { expect, test } from "vitest";
import { approve, startChat, watch } from "../support/chat.ts";
import { mark, startModelServer } from "../support/model-server.ts";
import { cleanups, eventually, startRove } from "../support/rove.ts";

const rove = await startRove();
const { api } = rove;

const KINDS = ["openai", "anthropic", "ollama"] as const;
const servers = [];
for (const kind of KINDS) {
  const server = await startModelServer({
    kind,
    apiKey: `key-for-${kind}`,
    fallback: `From ${kind}.`,
    metadata: { contextTokens: 20_000 },
  });
  cleanups.push(server.close);
  await api.call("saveModel", {
    body: {
      name: kind,
      kind,
      baseUrl: `${server.baseUrl}/`,
      model: server.model,
      apiKey: server.apiKey,
    },
  });
  servers.push(server);
}

test("reasoning survives kill -9 and goes back to its own provider alone, as a conversation moves between all three", async () => {
  const chats = [];
  for (const [index, kind] of KINDS.entries()) {
    const chat = await startChat(rove, kind);
    const viewer = await watch(api, chat.id);
    servers[index].script({
      reasoning: `thought-of-${kind}`,
      text: "Let me.",
      calls: [mark(kind)],
    });
    const turnId = await chat.send("Go");
    await chat.nextApproval();
    await eventually(() =>
      expect([viewer.text("reasoning.delta"), viewer.text()]).toEqual([
        `thought-of-${kind}`,
        "Let me.",
      ]),
    );
    chats.push({ chat, turnId });
  }
  await rove.kill();
  await rove.start();

  for (const [index, kind] of KINDS.entries()) {
    const { chat, turnId } = chats[index];
    await approve(api, await chat.nextApproval());
    expect(await chat.finished(turnId)).toMatchObject({
      reason: "answered",
      model: kind,
      context: { windowTokens: 20_000 },
    });
    expect(await rove.marks(chat.id)).toEqual([kind]);
    expect(JSON.stringify(servers[index].bodies.at(-1))).toContain(`thought-of-${kind}`);

    const next = (index + 1) % KINDS.length;
    expect(
      await api.call("switchModel", { params: chat.params, body: { model: KINDS[next] } }),
    ).toMatchObject({ context: null });
    await chat.ask("And you?");
    expect((await chat.eventsOf("message.added")).at(-1).message).toMatchObject({
      text: `From ${KINDS[next]}.`,
      model: KINDS[next],
    });
    const sent = JSON.stringify(servers[next].bodies.at(-1));
    expect(sent).toContain("marks.txt");
    expect(sent).not.toMatch(new RegExp(`thought-of-${kind}|key-for-${kind}`));
  }
  expect(servers.flatMap(({ violations }) => violations)).toEqual([]);
});
