import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { createChannels } from "../../activities/channels/index.ts";
import { createGuards } from "../../activities/guards/index.ts";
import { createActivities } from "../../activities/index.ts";
import { createKnowledge } from "../../activities/knowledge/index.ts";
import { createMcp } from "../../activities/mcp/index.ts";
import { describeModel, testModel } from "../../activities/models/index.ts";
import { createPlugins } from "../../activities/plugins/index.ts";
import { operationSource } from "../../activities/plugins/operations.ts";
import { createProposals } from "../../activities/proposals/index.ts";
import { createRetention } from "../../activities/retention/index.ts";
import { createSchedules } from "../../activities/schedules/index.ts";
import { openShell } from "../../activities/shell/shell.ts";
import { skillSource } from "../../activities/skills/index.ts";
import { createSleeping } from "../../activities/sleeping.ts";
import { describeCall } from "../../activities/tools/admit.ts";
import { type Catalog, createCatalogOpener } from "../../activities/tools/catalog.ts";
import { builtInSource } from "../../activities/tools/index.ts";
import { createWorkspaces } from "../../activities/workspace/index.ts";
import { buildApp } from "../../api/app.ts";
import { listenToSlack } from "../../api/routes/slack.ts";
import type { Services } from "../../api/services.ts";
import { errorOutline, StartError } from "../../core/errors.ts";
import { mask } from "../../core/masking.ts";
import { openDatabase } from "../../db/database.ts";
import { openInstallation, recordServerSettings } from "../../db/installation.ts";
import { migrate } from "../../db/migrate.ts";
import { listen } from "../../db/notifications.ts";
import { isSetupRequired } from "../../db/recovery.ts";
import { countLiveWorkers } from "../../db/replicas.ts";
import { readSecrets } from "../../db/secrets.ts";
import { createTemporalClient } from "../../temporal/client.ts";
import { createClock } from "../../temporal/clock.ts";
import { connect, installRuntime } from "../../temporal/connection.ts";
import { createWorker } from "../../temporal/worker.ts";
import { startOperations } from "./observe/index.ts";
import { createLog } from "./observe/log.ts";
import { keysOf, ownPortsOf, type RoveOptions } from "./options.ts";
import { type RunningWorker, runWorker } from "./worker.ts";

export type Rove = {
  setupRequired: boolean;
  sandboxProblem: string | undefined;
  /** For when a service has come back: makes up for whatever it lost. */
  reconcile(): void;
  /** Resolves only if the worker dies. */
  failure: Promise<Error>;
  stop(): Promise<void>;
};

/** Wires the worker and the API, or the one that the role names, to services that are already running. */
export async function startRove(options: RoveOptions): Promise<Rove> {
  const { settings, secret, databaseUrl } = options;
  await using parts = new AsyncDisposableStack();
  const log = createLog(settings);
  const keys = keysOf(options);
  const role = settings.ROVE_ROLE;
  const shell = role === "api" ? undefined : await openShell(settings, options);

  const notifications = await listen(databaseUrl, log).catch((error: Error) => {
    const cause = mask(error.message || "no answer", keys.settingSecrets);
    throw new StartError(`Rove cannot connect to Postgres (${cause}); check DATABASE_URL.`);
  });
  parts.defer(notifications.close);
  const db = parts.adopt(openDatabase(databaseUrl, secret, log), (each) => each.destroy());
  const patient = openDatabase(databaseUrl, secret, log, 0);
  await migrate(patient).finally(() => patient.destroy());
  // Its own queue keeps this installation's work apart from any other's in the same namespace.
  const taskQueue = `rove-${await openInstallation(db, secret)}`;

  if (shell)
    await recordServerSettings(db, {
      url: settings.ROVE_URL,
      approvalSeconds: settings.ROVE_APPROVAL_SECONDS,
      stepBudget: settings.ROVE_STEP_BUDGET,
      access: shell.facts.levels,
      sandboxPaths: shell.sandbox?.listed ?? [],
      model: keys.environmentModel
        ? `${keys.environmentModel.model} at ${keys.environmentModel.baseUrl}`
        : null,
    });

  installRuntime(log);
  const connection = parts.adopt(await connect(options.temporalAddress, settings), (each) =>
    each.close(),
  );
  const temporal = { connection, namespace: settings.TEMPORAL_NAMESPACE, taskQueue };
  const workflows = createTemporalClient(temporal, log);

  const draining = new AbortController();
  const halting = new AbortController();
  const basics = {
    ...{ db, keys, settings, workflows, notifications, log, dataDir: options.dataDir },
    ...{ ownPorts: ownPortsOf(options), draining: draining.signal, halting: halting.signal },
    // Features both add to the catalog and use it.
    openCatalog: (knownVersion?: string): Promise<Catalog> => openCatalog(knownVersion),
  };
  const operations = await startOperations(basics, temporal);
  parts.defer(operations.close);
  const mcp = createMcp(basics);
  const knowledge = createKnowledge(basics);
  const channels = createChannels(basics);
  const retention = createRetention(basics, channels.refreshDestination);
  const plugins = createPlugins(basics, mcp.adapter);
  await plugins.start();
  const proposals = createProposals(basics, plugins.adapter);
  const workspaces = createWorkspaces(basics);
  const schedules = createSchedules(basics, createClock(temporal, log));
  const sleeping = createSleeping(basics);
  const guards = createGuards(basics);
  const features = [
    ...[workspaces, mcp, knowledge, channels, retention, plugins, proposals],
    ...[schedules, sleeping, guards],
  ];
  for (const { close } of features) if (close) parts.defer(close);
  const openCatalog = createCatalogOpener(db, [
    builtInSource(shell, basics),
    skillSource(db),
    operationSource(db),
    ...features.flatMap(({ source }) => source ?? []),
  ]);

  let worker: RunningWorker | undefined;
  const leaving = new AbortController();
  const services: Services = {
    ...options,
    ...{ db, keys, notifications, workflows, log, operations },
    webRoot: fileURLToPath(new URL("../../web", import.meta.url)),
    mcp: mcp.adapter,
    installer: plugins.adapter,
    proposals: proposals.adapter,
    slack: channels.adapter,
    schedules: schedules.adapter,
    knowledge: knowledge.adapter,
    listTools: async () => (await openCatalog()).specs,
    describeCall: async (tool, input) =>
      describeCall(await openCatalog(), tool, input, await readSecrets(db, keys)),
    describeModel,
    isTemporalReachable: workflows.isReachable,
    isWorkerRunning: async () => worker?.isRunning() ?? (await countLiveWorkers(db)) > 0,
    leaving: leaving.signal,
    testModel: async (model) => testModel(model, (await openCatalog()).offer([], 0)),
  };
  const app = await buildApp(services);
  parts.defer(() => draining.abort());
  // Closed after the worker, so that people can watch their commands finish during the drain.
  parts.defer(() => app.close());

  if (shell) {
    const activities = {
      ...createActivities(basics, features),
      ...mcp.activities,
      ...proposals.activities,
      ...channels.activities,
      ...retention.activities,
      ...knowledge.activities,
      ...workspaces.activities,
      ...schedules.activities,
      ...sleeping.activities,
      ...guards.activities,
    };
    const created = await createWorker(temporal, activities, log, operations);
    worker = parts.use(await runWorker(created, shell.facts, basics, { draining, halting }));
  }

  await workflows.restore().catch((error: Error) => {
    throw new StartError(
      `Temporal refused Rove's schedule or first workflow (${error.message}); check the namespace's permissions.`,
    );
  });
  if (shell) void workflows.watch(draining.signal);
  await app
    .listen({ host: settings.ROVE_HOST, port: settings.PORT })
    .catch((error: NodeJS.ErrnoException) => {
      throw new StartError(
        `Rove cannot listen on ${settings.ROVE_HOST}:${settings.PORT} (${error.code}); change PORT or ROVE_HOST.`,
      );
    });
  const listening =
    role === "worker"
      ? undefined
      : listenToSlack(services, AbortSignal.any([draining.signal, leaving.signal]));
  parts.defer(async () => {
    (role === "api" ? leaving : draining).abort();
    // A load balancer needs a while to notice that /ready has turned to 503.
    await Promise.all([listening, role === "api" && sleep(settings.ROVE_LINGER_SECONDS * 1000)]);
  });
  const setupRequired = await isSetupRequired(db);

  const running = parts.move();
  return {
    setupRequired,
    sandboxProblem: shell?.problem,
    reconcile() {
      workflows
        .restore()
        .catch((error: unknown) =>
          log.error({ error: errorOutline(error) }, "Reconcile did not start"),
        );
    },
    failure: worker?.failure ?? new Promise(() => {}),
    stop: () => running.disposeAsync(),
  };
}
