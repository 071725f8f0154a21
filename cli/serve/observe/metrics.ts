/** Every metric is the whole installation's, so it makes no difference which replica is scraped. */
import { OutcomeStatus } from "../../../core/calls.ts";
import { FinishReason } from "../../../core/events.ts";
import {
  type Metric,
  observed,
  renderMetrics,
  type Sample,
  series,
} from "../../../core/metrics.ts";
import type { FinishedActivity, FinishedRequest, StuckJobs } from "../../../core/operations.ts";
import { isSocketConnected } from "../../../db/channels/slack.ts";
import type { Db } from "../../../db/database.ts";
import { type Gauges, readGauges } from "../../../db/gauges.ts";
import { countLiveWorkers } from "../../../db/replicas.ts";
import { LAST_BACKUP, readTallies } from "../../../db/tallies.ts";
import type { Timeline } from "../../../db/timelines.ts";
import type { Temporal } from "../../../temporal/client.ts";
import { countStuckJobs } from "../../../temporal/inspect.ts";

const GAUGES: [keyof Gauges, name: string, help: string][] = [
  ["runningTurns", "rove_running_turns", "Turns that have begun and not finished"],
  ["queuedTurns", "rove_queued_turns", "Messages that wait for an earlier turn"],
  ["stuckTurns", "rove_stuck_turns", "Turns that have stopped moving and wait for no person"],
  ["pendingApprovals", "rove_pending_approvals", "Approvals that wait for a person"],
  ["oldestApproval", "rove_oldest_approval_seconds", "How long the oldest of them has waited"],
  [
    "unknownOutcomes",
    "rove_unknown_outcomes",
    "Calls that wait for a person to say whether they happened",
  ],
  ["sleepingCalls", "rove_sleeping_calls", "Calls that wait for their time or their window"],
  ["guards", "rove_guarded_changes", "Guarded changes that are being made, checked or undone"],
  [
    "troubledGuards",
    "rove_troubled_changes",
    "Guarded changes that were left unchecked or not undone, until dismissed",
  ],
  ["waitingArrivals", "rove_intake_backlog", "Messages from channels that are not yet turns"],
  [
    "deliveryBacklog",
    "rove_delivery_backlog",
    "Posts and events that wait to be sent to a channel",
  ],
  ["oldestDelivery", "rove_oldest_delivery_seconds", "How long the oldest of them has waited"],
  [
    "undelivered",
    "rove_undelivered_posts",
    "Posts that failed or may not have arrived, until dismissed",
  ],
  [
    "retentionLag",
    "rove_retention_lag_seconds",
    "How long ago the oldest content that is due for erasure expired",
  ],
  ["waitingDocuments", "rove_waiting_documents", "Documents that are not yet searchable"],
  [
    "mcpServersDown",
    "rove_mcp_servers_down",
    "Enabled MCP servers that are down or need a sign-in",
  ],
  ["frozen", "rove_frozen", "1 while all tools are frozen"],
  ["databaseBytes", "rove_database_bytes", "The size of the database"],
];

const gauge = (name: string, help: string): Metric => ({ name, type: "gauge", help });
const counter = (name: string, help: string): Metric => ({ name, type: "counter", help });
const histogram = (name: string, help: string): Metric => ({ name, type: "histogram", help });

const M = {
  stuck: gauge("rove_stuck_workflows", "Workflows that have stopped moving and wait for no person"),
  temporal: gauge("rove_temporal_up", "1 if Temporal answered this scrape"),
  workers: gauge("rove_workers", "Workers that are alive"),
  slack: gauge("rove_slack_connected", "With Socket Mode, 1 while Slack can be heard"),
  backup: gauge(LAST_BACKUP, "When the latest backup was taken, or 0"),
  turns: counter("rove_turns_total", "Finished turns"),
  calls: counter("rove_calls_total", "Calls that were started, counted as their turns finish"),
  tokens: counter("rove_tokens_total", "Tokens of finished turns"),
  activities: counter("rove_activities_total", "Tries at an activity"),
  requests: counter(
    "rove_http_requests_total",
    "Requests to the API, but for /health, /ready and /metrics",
  ),
  turnTime: histogram(
    "rove_turn_duration_seconds",
    "From a message to its turn's end, less the wait for approvals",
  ),
  stepTime: histogram("rove_model_step_duration_seconds", "One try at a model step"),
  waitTime: histogram(
    "rove_approval_wait_seconds",
    "From a request to its settling, counted as its turn finishes",
  ),
};

/** A counter that first appears at 1 would hide that first event from `increase()`. */
const ZEROS: Sample[] = [
  ...[
    LAST_BACKUP,
    ...FinishReason.options.map((reason) => series(M.turns.name, { reason })),
    ...OutcomeStatus.options.map((status) => series(M.calls.name, { status })),
    ...["2xx", "3xx", "4xx", "5xx"].map((status) => series(M.requests.name, { status })),
  ].map((each): Sample => [each, 0]),
  ...[M.turnTime, M.stepTime, M.waitTime].flatMap(({ name }) => observed(name)),
];

export function samplesOfRequest({ status }: FinishedRequest): Sample[] {
  return [[series(M.requests.name, { status: `${Math.floor(status / 100)}xx` }), 1]];
}

export function samplesOfActivity({ activityType, outcome, ms }: FinishedActivity): Sample[] {
  return [
    [series(M.activities.name, { activity: activityType, outcome }), 1],
    ...(activityType === "askModel" ? observed(M.stepTime.name, ms / 1000) : []),
  ];
}

/** A step's approvals wait side by side, so the time that they share counts once. */
export function waitedMs(waits: { startMs: number; endMs: number }[]): number {
  let [total, reached] = [0, -Infinity];
  for (const { startMs, endMs } of waits.toSorted((a, b) => a.startMs - b.startMs)) {
    total += Math.max(0, endMs - Math.max(startMs, reached));
    reached = Math.max(reached, endMs);
  }
  return total;
}

export function samplesOfTurn(turn: Timeline): Sample[] {
  const workedMs = Math.max(0, turn.endMs - turn.startMs - waitedMs(turn.waits));
  return [
    [series(M.turns.name, { reason: turn.reason }), 1],
    [series(M.tokens.name, { direction: "input" }), turn.inputTokens],
    [series(M.tokens.name, { direction: "output" }), turn.outputTokens],
    ...turn.runs.map(({ status }): Sample => [series(M.calls.name, { status }), 1]),
    ...observed(M.turnTime.name, workedMs / 1000),
    ...turn.waits.flatMap(({ startMs, endMs }) =>
      observed(M.waitTime.name, (endMs - startMs) / 1000),
    ),
  ];
}

export function stuckByKind(gauges: Gauges, jobs?: StuckJobs): [kind: string, count: number][] {
  return Object.entries({ turn: gauges.stuckTurns, approval: gauges.stuckApprovals, ...jobs });
}

export async function readMetrics(db: Db, temporal: Temporal): Promise<string> {
  const [gauges, tallies, slack, workers, jobs] = await Promise.all([
    readGauges(db),
    readTallies(db),
    isSocketConnected(db),
    countLiveWorkers(db),
    countStuckJobs(temporal).catch(() => undefined),
  ]);
  const socket: Sample[] = slack === undefined ? [] : [[M.slack.name, Number(slack)]];
  return renderMetrics(
    [...GAUGES.map(([, name, help]) => gauge(name, help)), ...Object.values(M)],
    [
      ...GAUGES.map(([key, name]): Sample => [name, gauges[key]]),
      ...stuckByKind(gauges, jobs).map(
        ([kind, count]): Sample => [series(M.stuck.name, { kind }), count],
      ),
      [M.temporal.name, Number(jobs !== undefined)],
      [M.workers.name, workers],
      ...socket,
      ...ZEROS,
      ...tallies,
    ],
  );
}
