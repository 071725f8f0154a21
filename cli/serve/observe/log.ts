import { getCallSites } from "node:util";
import { pino } from "pino";
import { errorOutline } from "../../../core/errors.ts";
import type { Log } from "../../../core/log.ts";
import type { Settings } from "../../../core/settings.ts";

const OWN_CODE = new URL("../../../", import.meta.url).href;

/** One JSON object a line on stderr. From here on, nothing else prints what it likes. */
export function createLog({ ROVE_LOG_LEVEL: level }: Settings): Log {
  const log = pino(
    {
      level,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    process.stderr,
  );
  // Client libraries print what they could not parse, and some cannot be told not to.
  for (const method of ["log", "info", "debug", "warn", "error", "trace"] as const) {
    const print = console[method];
    console[method] = (...values: unknown[]): void => {
      const from = getCallSites(2, { sourceMap: false })[1]?.scriptName ?? "";
      if (from.startsWith(OWN_CODE)) print(...values);
      else log.debug({ from }, "A library's output was left out");
    };
  }
  // Node would print the error whole, and a driver's error quotes the row that caused it.
  process.on("uncaughtException", (error) => {
    log.error({ error: errorOutline(error) }, "Rove met an internal fault and stops");
    process.exit(1);
  });
  return log;
}
