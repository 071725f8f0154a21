import type { Log } from "../core/log.ts";
import type { Clock } from "../core/schedules.ts";
import type { Temporal } from "./client.ts";

export function createClock(_temporal: Temporal, _log: Log): Clock {
  return {};
}
