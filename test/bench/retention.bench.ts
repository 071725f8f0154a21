import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { startChat } from "../support/chat.ts";
import { eventually, startRove } from "../support/rove.ts";

const COUNT = Number(process.env.ROVE_BENCH_CONVERSATIONS ?? 100_000);

/** Left alone, V8 lets garbage pile up for as long as it has room, which says nothing of what is kept. */
const PROBE = `process.on("SIGUSR2", () => { gc(); console.log("MEMORY", JSON.stringify(process.memoryUsage())); })`;
const rove = await startRove({
  env: { NODE_OPTIONS: `--expose-gc --import data:text/javascript,${encodeURIComponent(PROBE)}` },
});

/** Each has two turns, four messages and ten events, and an approved call with its audit content. One in ten has a file. */
const SEED = `
insert into conversations (owner_id, title, last_seq, updated_at)
select (select id from people), 'Why is the service slow today?', 10,
  now() - case when n <= ${COUNT} then interval '20 days' else interval '1 day' end
from generate_series(1, ${COUNT + COUNT / 10}) n;
insert into turns (conversation_id, author_id, request_id, channel, status, reason, steps)
select id, owner_id, gen_random_uuid(), 'web', 'finished', 'answered', n from conversations, generate_series(1, 2) n order by position;
insert into messages (turn_id, step, role, text)
select id, n, (array['user', 'assistant'])[n + 1], repeat(id::text, 4 + 12 * n) from turns, generate_series(0, 1) n order by position;
insert into events (conversation_id, seq, turn_id, data)
select conversation_id, (steps - 1) * 5 + n, id, json_build_object('text', repeat(id::text, 8))
from turns, generate_series(1, 5) n order by position;
insert into calls (id, turn_id, conversation_id, step, position, tool, input, requester_id, channel, status, output)
select id, id, conversation_id, 1, 0, 'run_command', '{"command": "df -h"}', author_id, 'web', 'succeeded', repeat(id::text, 20)
from turns where steps = 1;
insert into approvals (call_id, summary, digest, requirements, audience, status, expires_at)
select id, 'Runs in the sandbox', md5(id), '[]', '{admin}', 'approved', now() from calls;
insert into votes (approval_id, person_id, channel) select id, (select id from people), 'web' from approvals;
insert into attachments (conversation_id, turn_id, name, kind, bytes)
select conversation_id, turn_id, 'log.txt', 'text', 7200 from calls where serial % 10 = 0;
insert into stored_texts (conversation_id, handle, attachment_id, length, text)
select conversation_id, 'a', id, 7200, repeat(id::text, 200) from attachments;
insert into audit (seq, at, kind, conversation_id, call_id, details, hash)
select -(serial * 2 + n), now(), 'call.started', conversation_id, id, '{}', '' from calls, generate_series(0, 1) n;
insert into audit_content select seq, md5(call_id), '{"input": {"command": "df -h"}}' from audit where seq < 0;
analyze`;

/** In megabytes, after a collection. */
async function sampleMemory() {
  const printed = rove.log().length;
  rove.signal("SIGUSR2");
  const { rss, heapUsed, external } = await eventually(() =>
    JSON.parse(/MEMORY (.*)\n/.exec(rove.log().slice(printed))[1]),
  );
  return { live: Math.round((heapUsed + external) / 2 ** 20), resident: Math.round(rss / 2 ** 20) };
}

async function timed(work: () => Promise<unknown>) {
  const start = performance.now();
  await work();
  return Math.round(performance.now() - start);
}

test(`one sweep erases ${COUNT.toLocaleString("en")} conversations in flat memory`, async () => {
  await rove.sql(SEED);
  const chat = await startChat(rove);
  await chat.ask("Warm up");
  console.log(`Preview: ${await timed(() => rove.api.call("previewSweep"))} ms`);
  console.log(`Its first page: ${await timed(() => rove.api.call("listExpiring"))} ms`);

  const samples = [{ erased: 0, ...(await sampleMemory()) }];
  let sweep = await rove.api.call("startSweep");
  while (!sweep.finishedAt) {
    await sleep(500);
    [sweep] = (await rove.api.call("listSweeps")).items;
    if (sweep.erased >= (samples.length * COUNT) / 10)
      samples.push({ erased: sweep.erased, ...(await sampleMemory()) });
  }
  const seconds = (Date.parse(sweep.finishedAt) - Date.parse(sweep.startedAt)) / 1000;
  console.log(`Sweep: ${seconds.toFixed(1)} s, ${Math.round(COUNT / seconds)} a second`);
  console.table(samples);

  expect(sweep).toMatchObject({ erased: COUNT, failed: 0 });
  const [left] = await rove.sql(
    "select (select count(*)::integer from calls) as calls, (select count(*)::integer from events where conversation_id <> $1) as events",
    [chat.id],
  );
  expect(left).toEqual({ calls: COUNT / 10, events: COUNT });
  expect(Math.max(...samples.map(({ live }) => live)) - samples[0].live).toBeLessThan(10);
});
