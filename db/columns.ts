import type { ColumnType } from "kysely";

/** Read as a value, written as JSON text. */
export type JsonColumn<T> = ColumnType<T, string, string>;

/** `pg` reads a bigint as a string. */
export type Big = ColumnType<string, never, string>;
