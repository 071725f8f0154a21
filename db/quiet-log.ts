import type pg from "pg";

/** Errors quote the values that caused them, and details quote statements and rows. */
export const QUIET_LOG = {
  log_min_messages: "log",
  log_min_error_statement: "panic",
  log_error_verbosity: "terse",
};

/** Keeps this connection's content out of the server's log, as far as its user may. */
export async function quietenLog(client: pg.ClientBase): Promise<void> {
  await client.query(
    "select set_config(key, value, false) from json_each_text($1) where has_parameter_privilege(key, 'set')",
    [QUIET_LOG],
  );
}
