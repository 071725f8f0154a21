import { expect, test } from "vitest";
import { addPerson } from "../support/people.ts";
import { startRove } from "../support/rove.ts";

/** A plain turn has three events and two messages, which is the most text that events can stand for. */
const EVENTS = Number(process.env.ROVE_BENCH_EVENTS ?? 1_000_000);
const TURNS_EACH = 10;

const rove = await startRove();

/** Words of a Zipf-like vocabulary of 50,000, where `w1x` is the commonest. */
const words = (count) =>
  `(select string_agg('w' || floor(power(50000, random())) || 'x', ' ') from generate_series(1, ${count}))`;

function median(times) {
  return Number(times.toSorted((a, b) => a - b)[times.length >> 1].toFixed(1));
}

test(`search among ${EVENTS.toLocaleString("en")} events' messages`, async () => {
  const colleague = await addPerson(rove, "member");
  // Search never reads the events themselves, so only their turns and messages are written.
  await rove.sql(`
    insert into conversations (owner_id, title)
    select case when n % 100 = 0 then '${colleague.id}' else (select id from people where role = 'admin') end,
      'Why is service ' || n || ' slow today?' from generate_series(1, ${Math.ceil(EVENTS / 3 / TURNS_EACH)}) n;
    insert into turns (conversation_id, author_id, channel, status, reason)
    select id, owner_id, 'web', 'finished', 'answered' from conversations, generate_series(1, ${TURNS_EACH}) order by position;
    create table samples as select n, ${words("10 + (n % 2) * 50")} as text from generate_series(0, 29999) n;
    alter table samples add primary key (n)`);
  const [{ indexdef }] = await rove.sql(
    "select indexdef from pg_indexes where indexname = 'messages_words'",
  );
  await rove.sql(`drop index messages_words;
    insert into messages (turn_id, step, role, text)
    select id, step, (array['user', 'assistant'])[step + 1], (select text from samples where n = (position * 2 + step) % 30000)
    from turns, generate_series(0, 1) step order by position`);

  /** Milliseconds for each message of about 1,000 characters, one statement each. */
  async function timeWrites(first) {
    await rove.sql(`
      create or replace function write() returns float8[] language plpgsql as $$
      declare turn uuid := (select id from turns limit 1); began timestamptz; body text; ms float8[];
      begin
        for n in 1..1000 loop
          body := ${words(170)};
          began := clock_timestamp();
          execute 'insert into messages (turn_id, step, role, text) values ($1, $2, $3, $4)' using turn, ${first} + n, 'assistant', body;
          ms := ms || extract(epoch from clock_timestamp() - began)::float8 * 1000;
        end loop;
        return ms;
      end $$`);
    const [{ ms }] = await rove.sql("select write() as ms");
    return {
      meanMs: Number((ms.reduce((a, b) => a + b) / ms.length).toFixed(2)),
      worstMs: Math.round(Math.max(...ms)),
    };
  }

  const writesWithout = await timeWrites(10_000);
  const began = performance.now();
  await rove.sql(
    `${indexdef}; alter index messages_words alter column 1 set statistics 0; analyze`,
  );
  const indexSeconds = Math.round((performance.now() - began) / 1000);
  const writesWith = await timeWrites(20_000);

  const searches = {};
  for (const text of ["w", "w1x", "w150x", "w20000x", "w150x w90x", "absent", "w1x-w2x"]) {
    searches[text] = {};
    for (const [who, { api }] of Object.entries({ "99% theirs": rove, "1% theirs": colleague })) {
      const times = [];
      for (let run = 0; run < 3; run++) {
        const start = performance.now();
        const { items } = await api.call("searchConversations", { query: { text, limit: 20 } });
        times.push(performance.now() - start);
        if (text === "w1x") expect(items).toHaveLength(20);
      }
      searches[text][who] = median(times);
    }
  }
  console.log(JSON.stringify({ writesWithout, writesWith, indexSeconds, searches }, null, 1));
});
