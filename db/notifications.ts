import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { type RawBuilder, sql } from "kysely";
import pg from "pg";
import { errorOutline } from "../core/errors.ts";
import type { Log } from "../core/log.ts";
import { connectionConfig, type Db } from "./database.ts";

/**
 * A notification only says where to look; the rows hold the news. `access` follows a revocation.
 * `event` names a conversation and a sequence number, and also wakes that conversation's topic.
 * `delivery` names a conversation with something to post, and `slack` follows a change of its settings.
 * `workspace:` and a conversation's id follows a call for its terminal, and that call's answer.
 */
export type Topic =
  | "inbox"
  | "access"
  | "event"
  | "delivery"
  | "slack"
  | `conversation:${string}`
  | `workspace:${string}`;

export function notification(topic: Topic, detail: RawBuilder<string> = sql`''`): RawBuilder<void> {
  return sql`pg_notify('rove', ${`${topic} `} || ${detail})`;
}

/** Inside a transaction, it is sent on commit. */
export async function notify(db: Db, topic: Topic): Promise<void> {
  await sql`select ${notification(topic)}`.execute(db);
}

export type Notifications = {
  /** `missed` fires after a lost connection, when notifications may have gone unheard. */
  on(topic: Topic | "missed", listener: (...detail: string[]) => void, signal: AbortSignal): void;
  close(): Promise<void>;
};

const PING_MS = 3000;

/** Keeps a live connection from counting as silent. It ends with the connection. */
async function ping(client: pg.Client): Promise<never> {
  for (;;) {
    await sleep(PING_MS, undefined, { ref: false });
    await client.query("");
  }
}

export async function listen(url: string, log: Log): Promise<Notifications> {
  const topics = new EventEmitter().setMaxListeners(0);
  let client: pg.Client;
  let closed = false;
  let retry: NodeJS.Timeout | undefined;

  async function connect(): Promise<void> {
    client = new pg.Client(connectionConfig(url, 3 * PING_MS));
    client.on("error", (error) =>
      log.warn({ error: errorOutline(error) }, "Lost Postgres notifications"),
    );
    client.on("notification", ({ payload = "" }) => {
      const [topic = "", ...detail] = payload.split(" ");
      topics.emit(topic, ...detail);
      if (topic === "event") topics.emit(`conversation:${detail[0]}`);
    });
    await client.connect();
    await client.query("listen rove");
    client.once("end", reconnect);
    void ping(client).catch(() => {});
  }

  function reconnect(): void {
    if (closed) return;
    retry = setTimeout(() => connect().then(() => topics.emit("missed"), reconnect), 500);
  }

  await connect();
  return {
    on(topic, listener, signal) {
      if (signal.aborted) return;
      topics.on(topic, listener);
      signal.addEventListener("abort", () => topics.off(topic, listener));
    },
    async close() {
      closed = true;
      clearTimeout(retry);
      await client.end();
    },
  };
}
