type Write = (fields: object, message: string) => void;

/** Logs hold ids, statuses and `errorOutline`s, never what people or models wrote. */
export type Log = { debug: Write; info: Write; warn: Write; error: Write };
