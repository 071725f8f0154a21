import type { Job } from "../core/jobs.ts";
import type { Log } from "../core/log.ts";
import type { Settings } from "../core/settings.ts";
import type { Workflows } from "../core/workflows.ts";
import type { Db } from "../db/database.ts";
import type { Keys } from "../db/models.ts";
import type { Notifications } from "../db/notifications.ts";
import type { Catalog, Source } from "./tools/catalog.ts";

export type Basics = {
  db: Db;
  keys: Keys;
  settings: Settings;
  workflows: Workflows;
  notifications: Notifications;
  log: Log;
  dataDir: string;
  /** The ports of Rove's own services, which no outgoing request may reach on loopback. */
  ownPorts: number[];
  /** Shutdown has begun: repeatable work gives way to another worker at once. */
  draining: AbortSignal;
  /** The time for draining is over: commands that still run are killed. */
  halting: AbortSignal;
};

export type Services = Basics & { openCatalog(knownVersion?: string): Promise<Catalog> };

/** A part of Rove that has workflows of its own. One with routes adds the `adapter` that they are given. */
export type Feature<Activities = unknown> = {
  source?: Source;
  activities: Activities;

  /** The work that its rows say is due. Reconcile wakes each. */
  listDue(): Promise<Job[]>;
  /** Runs once the worker has stopped. */
  close?(): Promise<void>;
};
