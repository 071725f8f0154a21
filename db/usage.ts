import { type RawBuilder, sql } from "kysely";
import type { UsageFilter, UsageReport } from "../core/api/usage.ts";
import type { ModelConnection } from "../core/models.ts";
import type { Actor, Channel } from "../core/people.ts";
import {
  type Budget,
  type Budgets,
  costOf,
  reachedLimit,
  type Spent,
  type TokenCounts,
  type Totals,
} from "../core/usage.ts";
import type { Db } from "./database.ts";

const TODAY = sql`(now() at time zone 'utc')::date`;
const MONTH_START = sql`date_trunc('month', now() at time zone 'utc')::date`;

/** Whose a request is. A résumé's belongs to no turn. */
export type Spender = { authorId: string; channel: Channel; turnId?: string };

/**
 * Adds one request to the day's ledger, whatever became of its step: the provider bills it all the
 * same. The turn's own totals take only what the provider counted.
 */
export async function recordUsage(
  db: Db,
  { turnId, authorId, channel }: Spender,
  { name, prices }: ModelConnection,
  tokens: TokenCounts & { estimated?: true },
): Promise<void> {
  const { inputTokens, outputTokens, extraOutputTokens = 0, estimated = false } = tokens;
  await sql`
    with turn as (
      update turns set input_tokens = input_tokens + ${inputTokens}, output_tokens = output_tokens + ${outputTokens}
      where id = ${turnId ?? null} and not ${estimated}
    )
    insert into usage (day, person_id, channel, model, requests, input_tokens, output_tokens, cost, unpriced, estimated)
    values (${TODAY}, ${authorId}, ${channel}, ${name}, 1, ${inputTokens}, ${outputTokens + extraOutputTokens},
      ${prices ? costOf(tokens, prices) : 0}, ${Number(!prices)}, ${Number(estimated)})
    on conflict (day, person_id, channel, model) do update set ${sql.join(
      COUNTERS.map(
        (column) =>
          sql`${sql.ref(column)} = ${sql.ref(`usage.${column}`)} + ${sql.ref(`excluded.${column}`)}`,
      ),
    )}
  `.execute(db);
}

const COUNTERS = [
  "requests",
  "inputTokens",
  "outputTokens",
  "cost",
  "unpriced",
  "estimated",
] as const;

export async function readUsage(db: Db, filter: UsageFilter): Promise<UsageReport> {
  const today = new Date().toISOString().slice(0, 10);
  const { to = today, from = `${to.slice(0, 8)}01`, personId, channel, model } = filter;
  const conditions = [
    sql`day between ${from} and ${to}`,
    personId && sql`person_id = ${personId}`,
    channel && sql`channel = ${channel}`,
    model && sql`usage.model = ${model}`,
  ].filter(Boolean);
  type Group = UsageReport["byDay"][number];
  const groups = async (
    key: RawBuilder<unknown>,
    label = key,
    order = sql`cost desc, sum(input_tokens + output_tokens) desc, 2`,
  ): Promise<Group[]> => {
    const sums = COUNTERS.map(
      (column) => sql`sum(${sql.ref(column)})::float8 as ${sql.ref(column)}`,
    );
    const { rows } = await sql<Group>`
      select ${key} as key, ${label} as label, ${sql.join(sums)}
      from usage join people on people.id = person_id
      where ${sql.join(conditions, sql` and `)} group by 1, 2 order by ${order}
    `.execute(db);
    return rows;
  };
  const [byDay, byPerson, byChannel, byModel] = await Promise.all([
    groups(sql`to_char(day, 'YYYY-MM-DD')`, undefined, sql`1`),
    groups(sql`person_id`, sql`people.name`),
    groups(sql`channel`),
    groups(sql`usage.model`),
  ]);
  const total = Object.fromEntries(
    COUNTERS.map((name) => [name, byDay.reduce((sum, day) => sum + day[name], 0)]),
  ) as Totals;
  return { from, to, total, byDay, byPerson, byChannel, byModel };
}

export async function readBudgets(db: Db): Promise<Budgets> {
  return (await db.selectFrom("installation").select("budgets").executeTakeFirstOrThrow()).budgets;
}

export async function saveBudgets(db: Db, by: Actor, budgets: Budgets): Promise<void> {
  await db.transact(async (tx) => {
    await tx
      .updateTable("installation")
      .set({ budgets: JSON.stringify(budgets) })
      .execute();
    tx.audit({ kind: "settings.budgets", by, details: budgets });
  });
}

export function budgetOf({ people, perPerson }: Budgets, personId: string): Budget {
  return people[personId] ?? perPerson;
}

/** This month's, by one person or by everyone. */
export async function readSpent(db: Db, personId?: string): Promise<Spent> {
  const { rows } = await sql<Spent>`
    select coalesce(sum(cost), 0)::float8 as cost, coalesce(sum(input_tokens + output_tokens), 0)::float8 as tokens
    from usage where day >= ${MONTH_START} ${personId ? sql`and person_id = ${personId}` : sql``}
  `.execute(db);
  return rows[0] ?? { cost: 0, tokens: 0 };
}

/** Why this person's model requests must stop, if a budget is used up. */
export async function whyOverBudget(
  db: Db,
  personId: string,
  known?: Budgets,
): Promise<string | undefined> {
  const budgets = known ?? (await readBudgets(db));
  const checks = [
    { whose: "The company's", budget: budgets.overall, spender: undefined },
    { whose: "Your", budget: budgetOf(budgets, personId), spender: personId },
  ];
  for (const { whose, budget, spender } of checks) {
    const limit =
      Object.keys(budget).length > 0 && reachedLimit(budget, await readSpent(db, spender));
    if (limit)
      return `${whose} monthly budget of ${limit} is used up. It starts afresh on the 1st (UTC), or an admin can raise it.`;
  }
  return undefined;
}
