import type pg from "pg";

/** Each costs memory in every connection, and lists of varying length make the texts endless. */
const MAX_PREPARED = 300;
const MAX_COUNTED = 5000;
const USES_BEFORE_PREPARING = 10;

/** A newer replica's migration may add a column, and a prepared `*` would then fail for good. */
const STAR = /[ .]\*/;
const PLANNED = /^\s*\(?(select|insert|update|delete|with)\b[^;]*$/;

/** Has Postgres plan the statements that run often once for each connection, rather than each time. */
export function prepareFrequent(pool: pg.Pool): void {
  const names = new Map<string, string>();
  const uses = new Map<string, number>();

  function nameOf(text: string): string | undefined {
    if (names.has(text) || names.size >= MAX_PREPARED) return names.get(text);
    if (uses.size >= MAX_COUNTED) uses.clear();
    const count = (uses.get(text) ?? 0) + 1;
    uses.set(text, count);
    if (count === USES_BEFORE_PREPARING && PLANNED.test(text) && !STAR.test(text))
      names.set(text, `s${names.size}`);
    return names.get(text);
  }

  pool.on("connect", (client) => {
    const send = client.query.bind(client);
    const query = (text: string, values: unknown[]): Promise<pg.QueryResult> =>
      send({ text, values, name: nameOf(text) });
    Object.assign(client, { query });
  });
}
