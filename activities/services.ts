import type { Log } from "../core/log.ts";
import type { Settings } from "../core/settings.ts";
import type { Workflows } from "../core/workflows.ts";
import type { Db } from "../db/database.ts";
import type { Keys } from "../db/models.ts";
import type { Tool } from "./tools/tool.ts";

export type Services = {
  db: Db;
  keys: Keys;
  settings: Settings;
  workflows: Workflows;
  tools: Tool[];
  log: Log;
  /** Shutdown has begun: repeatable work gives way to another worker at once. */
  draining: AbortSignal;
  /** The time for draining is over: commands that still run are killed. */
  halting: AbortSignal;
};
