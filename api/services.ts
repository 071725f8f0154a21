import type { Output } from "../core/api/client.ts";
import type { Action, ToolSpec } from "../core/calls.ts";
import type { JsonObject } from "../core/json.ts";
import type { KnowledgeAdapter } from "../core/knowledge.ts";
import type { Log } from "../core/log.ts";
import type { McpAdapter } from "../core/mcp.ts";
import type { Abilities, ModelConnection } from "../core/models.ts";
import type { Operations } from "../core/operations.ts";
import type { Installer } from "../core/plugins/installer.ts";
import type { ProposalAdapter } from "../core/proposals.ts";

import type { ScheduleAdapter } from "../core/schedules.ts";
import type { Settings } from "../core/settings.ts";
import type { SlackAdapter } from "../core/slack.ts";
import type { Workflows } from "../core/workflows.ts";
import type { Db } from "../db/database.ts";
import type { Keys } from "../db/models.ts";
import type { Notifications } from "../db/notifications.ts";

/** Everything that the API is given by whoever starts it. */
export type Services = {
  settings: Settings;
  db: Db;
  keys: Keys;
  notifications: Notifications;
  workflows: Workflows;
  log: Log;
  operations: Operations;
  setupSecret: string;
  temporalUiUrl: string | undefined;
  /** The built web app's folder. */
  webRoot: string;
  mcp: McpAdapter;
  installer: Installer;
  proposals: ProposalAdapter;
  slack: SlackAdapter;
  schedules: ScheduleAdapter;
  knowledge: KnowledgeAdapter;
  listTools(): Promise<ToolSpec[]>;
  /** The door's own validation. Invalid arguments throw a `Refusal`. */
  describeCall(tool: string, input: JsonObject): Promise<{ action: Action; digest: string }>;
  isTemporalReachable(): Promise<boolean>;
  /** This process's worker or, in the api role, any. */
  isWorkerRunning(): Promise<boolean>;
  /** Fires when an api replica has been told to stop, a while before it stops listening. */
  leaving: AbortSignal;
  /** Undefined if the provider could not be asked. */
  describeModel(model: ModelConnection): Promise<Abilities | undefined>;
  testModel(model: ModelConnection): Promise<Output<"testModel">>;
};
