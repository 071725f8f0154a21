import { expect, onTestFinished, test } from "vitest";
import { SILENT } from "../../cli/serve/reach.ts";
import { openDatabase } from "../../db/database.ts";
import { countStuckTurns, readGauges } from "../../db/gauges.ts";
import { migrate } from "../../db/migrate.ts";
import { createDatabase, query, SECRET } from "../support/rove.ts";

/** 100,000 conversations of ten events. One in ten waits for an approval, and one in ten has expired. */
const SEED = `
insert into people (id, name, email, role) values ('a', 'A', 'a@example.com', 'admin');
insert into conversations (owner_id, last_seq, updated_at)
select 'a', 10, now() - case when n % 10 = 1 then interval '15 days' else interval '1 day' end from generate_series(1, 100000) n;
insert into turns (conversation_id, author_id, channel, status, moved_at)
select id, 'a', 'web', case when position % 10 = 0 then 'running' else 'finished' end, updated_at from conversations;
insert into events (conversation_id, seq, turn_id, data)
select conversation_id, n, id, '{}' from turns, generate_series(1, 10) n order by conversation_id;
insert into calls (id, turn_id, conversation_id, step, position, tool, input, requester_id, channel, status)
select id, id, conversation_id, 1, 0, 'run_command', '{}', 'a', 'web', case status when 'running' then 'waiting' else 'succeeded' end from turns;
insert into approvals (call_id, summary, digest, requirements, audience, status, expires_at)
select id, '', '', '[]', '{admin}', case status when 'waiting' then 'pending' else 'approved' end, now() + interval '1 day' from calls;
analyze`;

async function medianMs(work: () => Promise<unknown>) {
  const times = [];
  while (times.length < 9) {
    const start = performance.now();
    await work();
    times.push(performance.now() - start);
  }
  return Math.round(times.sort((a, b) => a - b)[4]);
}

test("the gauges with 1,000,000 events and 10,000 pending approvals", async () => {
  const url = await createDatabase();
  const db = openDatabase(url, SECRET, SILENT);
  onTestFinished(() => db.destroy());
  await migrate(db);
  await query(url, SEED);
  expect(await readGauges(db)).toMatchObject({ pendingApprovals: 10_000, stuckTurns: 0 });
  console.log(`/metrics: ${await medianMs(() => readGauges(db))} ms`);
  console.log(`/health's count of stuck turns: ${await medianMs(() => countStuckTurns(db))} ms`);
});
