import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { launch, SERVE } from "../serve/embedded-rove.ts";
import { approve } from "../support/chat.ts";
import { command, startModelServer } from "../support/model-server.ts";
import { cleanups, eventually, startRove } from "../support/rove.ts";
import { connectTemporal } from "../support/temporal.ts";
import { startEmbeddedRove } from "./agents.ts";
import { median, sample, score, timed } from "./figures.ts";

/** In MB. `Pss` shares out the pages that processes share, such as Postgres's buffers. `VmHWM` is the most ever resident. */
async function memoryOf(pid: number, field: "Pss" | "VmHWM") {
  const text = await readFile(
    `/proc/${pid}/${field === "Pss" ? "smaps_rollup" : "status"}`,
    "utf8",
  ).catch(() => "");
  return Number(text.match(new RegExp(`^${field}:\\s+(\\d+)`, "m"))?.[1] ?? 0) / 1024;
}

const p50 = async (work: () => Promise<unknown>) => median(await sample(41, () => timed(work)));

test("warm start and idle memory", async () => {
  const model = await startModelServer();
  cleanups.push(model.close);
  let { server, env, api } = await startEmbeddedRove(model);
  const stop = () => server.child.kill("SIGTERM") && server.ended;
  const starts = await sample(3, async () => {
    await stop();
    return timed(async () => {
      server = launch(SERVE, env);
      await eventually(() => api.call("getHealth"));
    });
  });
  score("Warm start to healthy, s (≤ 5)", { Rove: median(starts) / 1000 }, median(starts) <= 5000);

  await sleep(40_000);
  const pids = [server.child.pid, ...(await server.descendants()).map(({ pid }) => pid)];
  const total = (await Promise.all(pids.map((pid) => memoryOf(pid, "Pss")))).reduce(
    (a, b) => a + b,
  );
  score("Idle memory of all processes, MB (≤ 600)", { Rove: total }, total > 0 && total <= 600);
  await stop();
});

test("1,000,000 stored events", async () => {
  const rove = await startRove();
  const { api } = rove;
  /** Conversations of 25 turns, each of four events. */
  const insert = (events: number) =>
    rove.sql(`
      with conversation as (
        insert into conversations (owner_id, title, last_seq, model)
        select id, 'Why is the disk full?', 100, 'scripted' from people, generate_series(1, ${events / 100}) returning id, owner_id
      ), turn as (
        insert into turns (conversation_id, author_id, channel, status, reason, steps)
        select id, owner_id, 'web', 'finished', 'answered', 1 from conversation, generate_series(1, 25) returning *
      ), message as (
        insert into messages (turn_id, step, role, text)
        select id, step, (array['user', 'assistant'])[step + 1], repeat(md5(id::text), 6) from turn, generate_series(0, 1) step
      )
      insert into events (conversation_id, seq, turn_id, data)
      select conversation_id, row_number() over (partition by conversation_id order by position, part), id,
        json_build_object('type', 'message.added', 'turnId', id, 'message', json_build_object('role', 'assistant', 'text', repeat(md5(id::text), 6)))
      from turn, generate_series(1, 4) part`);
  /** Leaves the tables as autovacuum would have, had the events come over months. */
  async function add(events: number) {
    await insert(events);
    for (const chore of ["vacuum analyze", "checkpoint"]) await rove.sql(chore);
    await measure();
  }
  async function measure() {
    const ids = await rove.sql("select id from conversations order by random() limit 100");
    const list = await p50(() => api.call("listConversations"));
    const open = await p50(() => api.call("listTurns", { params: ids.pop() }));
    const send = median(
      await sample(41, async () => {
        await sleep(150);
        return timed(() =>
          api.call("sendMessage", { params: ids.pop(), body: { text: "And now?" } }),
        );
      }),
    );
    return { list, open, send };
  }
  await add(100_000);
  const small = await measure();
  await add(900_000);
  const large = await measure();
  for (const name of ["list", "open", "send"]) {
    const figures = { "100,000 events": small[name], "1,000,000": large[name] };
    score(`To ${name}, ms (within 2×)`, figures, large[name] <= 2 * small[name]);
  }
  await rove.kill();
});

test("10,000 pending approvals", async () => {
  const rove = await startRove({ env: { ROVE_APPROVAL_SECONDS: "86400" } });
  const { api, model } = rove;
  const temporal = await connectTemporal();
  const CALLS = 10;
  model.fallback = ({ messages }) =>
    messages.at(-1).role === "tool" ? "Done" : { calls: Array(CALLS).fill(command("true")) };
  const inbox = () => api.call("listApprovals", { query: { status: "pending" } });
  async function growTo(count: number) {
    for (let pending = (await inbox()).pending; pending < count; pending += 20 * CALLS) {
      await sample(20, async () => {
        const params = await api.call("createConversation", { body: {} });
        return timed(() => api.call("sendMessage", { params, body: { text: "Go" } }));
      });
      await eventually(
        async () => expect((await inbox()).pending).toBe(pending + 20 * CALLS),
        600_000,
      );
    }
    // Until every approval's workflow is waiting. Temporal pauses in its backlog, so an idle Rove is not enough.
    await eventually(async () => {
      expect(await busyShare(rove.pid())).toBeLessThan(0.05);
      const running = await temporal.workflow.count(
        "WorkflowType = 'approval' and ExecutionStatus = 'Running'",
      );
      expect(running.count).toBe(count);
      expect(await busyShare(rove.pid())).toBeLessThan(0.05);
    }, 1_200_000);
    return p50(inbox);
  }
  const figures = { "1,000 pending": await growTo(1000), "10,000": await growTo(10_000) };
  score("The inbox, ms (within 2×)", figures, figures["10,000"] <= 2 * figures["1,000 pending"]);
  const peak = await memoryOf(rove.pid(), "VmHWM");
  score("Rove's process at its peak, MB (under 1,024)", { Rove: peak }, peak < 1024);

  await rove.kill();
  await rove.start();
  const { pending } = await inbox();
  score("Pending after kill -9 (10,000)", { Rove: pending }, pending === 10_000);
  const [oldest] = await rove.sql(
    "select id, digest, call_id from approvals order by position limit 1",
  );
  const ms = await timed(async () => {
    await approve(api, oldest);
    await eventually(
      async () =>
        expect(await rove.sql("select id from calls where status = 'succeeded'")).toEqual([
          { id: oldest.call_id },
        ]),
      300_000,
    );
  });
  console.log(`The oldest ran ${Math.round(ms)} ms after its approval`);
});

async function busyShare(pid: number) {
  const ticks = async () => {
    const [user, system] = (await readFile(`/proc/${pid}/stat`, "utf8"))
      .split(") ")[1]
      .split(" ")
      .slice(11);
    return Number(user) + Number(system);
  };
  const before = await ticks();
  await sleep(2000);
  return ((await ticks()) - before) / 200;
}
