import { expect, test } from "vitest";
import { approve, startChat } from "../support/chat.ts";
import { command } from "../support/model-server.ts";
import { eventually, startRove } from "../support/rove.ts";
import { connectTemporal, decoded } from "../support/temporal.ts";

const CANARY = "CANARY-7";
const rove = await startRove({ env: { ROVE_STEP_BUDGET: "120", ROVE_LOG_LEVEL: "debug" } });
const temporal = await connectTemporal();
const { api, model } = rove;

async function temporalsRecord(conversationId: string, workflows: number): Promise<string> {
  const found = await eventually(async () => {
    const all = await Array.fromAsync(
      temporal.workflow.list({ query: `RoveConversation = '${conversationId}'` }),
    );
    expect(all).toHaveLength(workflows);
    return all;
  });
  const handles = found.map(({ workflowId }) => temporal.workflow.getHandle(workflowId));
  return decoded(
    await Promise.all(
      handles.flatMap((each) => [each.fetchHistory(), each.describe().then(({ raw }) => raw)]),
    ),
  );
}

test("an 800 KB conversation of 100 steps finishes, and none of its text reaches Temporal or the log", async () => {
  const chat = await startChat(rove);
  const filler = `${CANARY} ${"x".repeat(5000)}`;
  const step = (index: number) => ({
    text: filler,
    calls: [
      index % 25 === 0
        ? command(`yes ${CANARY} | head -c 3000000`)
        : { name: CANARY, arguments: { CANARY } },
    ],
  });
  const problem = (status: number) => ({
    error: { status, body: { message: CANARY }, headers: { "retry-after": "0" } },
  });
  model.script(
    problem(500),
    ...Array.from({ length: 100 }, (_, index) => step(index)),
    problem(400),
  );
  const turnId = await chat.send(filler.repeat(60));
  for (let count = 0; count < 4; count++) {
    const pending = await eventually(async () => {
      const { items } = await api.call("listApprovals", { query: { status: "pending" } });
      expect(items).toHaveLength(1);
      return items[0];
    });
    await approve(api, pending);
  }

  expect((await chat.finished(turnId)).error).toContain(CANARY);
  expect(JSON.stringify(model.requests.at(-1)).length).toBeGreaterThan(800_000);
  const record = await temporalsRecord(chat.id, 5);
  expect(record).toContain(`"${turnId}"`);
  expect(record).not.toContain(CANARY);
  expect(record.length).toBeLessThan(500_000);
  expect(rove.log()).not.toContain(CANARY);
});

test("a database error that quotes content reaches neither Temporal nor the log", async () => {
  await rove.sql(`
    create sequence tries;
    create function refuse_once() returns trigger language plpgsql as $$ begin
      if new.role = 'assistant' and nextval('tries') = 1 then raise 'refused %', new.text; end if;
      return new;
    end $$;
    create trigger refuse_once before insert on messages for each row execute function refuse_once()`);
  const chat = await startChat(rove);
  model.fallback = CANARY;
  expect((await chat.ask("Go")).reason).toBe("answered");
  expect(await chat.answers()).toEqual([CANARY]);

  const record = await temporalsRecord(chat.id, 1);
  expect(record).toContain("DatabaseError");
  expect(rove.log()).toContain("DatabaseError");
  expect(record + rove.log()).not.toContain(CANARY);
});
