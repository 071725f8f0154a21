import { Socket } from "node:net";
import { CamelCasePlugin, Kysely, PostgresDialect, type RawBuilder, sql } from "kysely";
import pg from "pg";
import type { Page } from "../core/api/route.ts";
import { errorOutline } from "../core/errors.ts";
import type { Log } from "../core/log.ts";
import { appendEntries, auditKey, type NewEntry } from "./audit/chain.ts";
import { prepareFrequent } from "./prepared.ts";
import { quietenLog } from "./quiet-log.ts";
import type { Tables } from "./tables.ts";

export type Db = Kysely<Tables> & {
  /** Runs `work` in a transaction: a new one, or the one that this already is. */
  transact<T>(work: (tx: Tx) => Promise<T>): Promise<T>;
};

/** What is given to `audit` commits with the transaction, or neither does. */
export type Tx = Db & { audit(entry: NewEntry): void };

const SILENCE_MS = 45_000;

/** A connection that a firewall or failover has dropped only falls silent, so silence ends it. 0 waits for ever. */
export function connectionConfig(url: string, silenceMs: number): pg.ClientConfig {
  return {
    connectionString: url,
    application_name: "rove",
    connectionTimeoutMillis: 10_000,
    stream() {
      const socket = new Socket();
      return socket.setTimeout(silenceMs, () => socket.destroy(new Error("Postgres fell silent")));
    },
    // A paused process must not hold a conversation's lock for ever.
    idle_in_transaction_session_timeout: 30_000,
  };
}

export function openDatabase(url: string, secret: string, log: Log, silenceMs = SILENCE_MS): Db {
  const pool = new pg.Pool({ ...connectionConfig(url, silenceMs), max: 16, onConnect: quietenLog });
  // Without a listener, a lost connection would end the process. Its query fails by itself.
  pool.on("connect", (client) => client.on("error", () => {}));
  pool.on("error", (error) =>
    log.warn({ error: errorOutline(error) }, "Lost a Postgres connection"),
  );
  prepareFrequent(pool);
  const kysely = new Kysely<Tables>({
    dialect: new PostgresDialect({ pool }),
    plugins: [new CamelCasePlugin({ maintainNestedObjectKeys: true })],
  });
  const key = auditKey(secret);
  const transact: Db["transact"] = async (work) => {
    const entries: NewEntry[] = [];
    const committed = await kysely.transaction().execute(async (transaction) => {
      const tx: Tx = Object.assign(transaction, {
        audit: (entry: NewEntry): void => void entries.push(entry),
        transact: <T>(inner: (same: Tx) => Promise<T>): Promise<T> => inner(tx),
      });
      const result = await work(tx);
      // Last, so that the chain's one lock is held briefly and never while waiting for another.
      await appendEntries(transaction, key, entries);
      return result;
    });
    for (const { kind, by, conversationId, callId, details } of entries) {
      const status = /^(call|approval)\./.test(kind)
        ? (details?.status ?? details?.decision)
        : undefined;
      log.info({ personId: by?.id, channel: by?.channel, conversationId, callId, status }, kind);
    }
    return committed;
  };
  return Object.assign(kysely, { transact });
}

/** Deadlines use Postgres's clock alone, read at the moment of use and not when a lock wait began. */
export const now: RawBuilder<Date> = sql`clock_timestamp()`;

export function secondsFromNow(seconds: number): RawBuilder<Date> {
  return sql`clock_timestamp() + make_interval(secs => ${seconds})`;
}

/** Makes a page of rows that were fetched with `limit + 1`. */
export function toPage<Row extends { position: string }, Item>(
  rows: Row[],
  limit: number,
  toItem: (row: Row) => Item,
): Page<Item> {
  const items = rows.slice(0, limit).map(toItem);
  return rows.length > limit ? { items, nextCursor: rows[limit - 1]?.position } : { items };
}
