/** What a running Rove can test for an admin. Nothing here writes. */
import { checkTokens } from "../../../activities/channels/slack/check.ts";
import { dataOf, openGitHub } from "../../../activities/github/client.ts";
import { inRepo } from "../../../activities/github/git.ts";
import { testModel } from "../../../activities/models/index.ts";
import type { Basics } from "../../../activities/services.ts";
import { errorOutline, Refusal } from "../../../core/errors.ts";
import { maskWith } from "../../../core/masking.ts";
import { type Check, type Finding, failed, ok, warning } from "../../../core/operations.ts";
import type { SlackSetup } from "../../../core/slack.ts";
import { excerpt, plural } from "../../../core/text.ts";
import { verifyChain } from "../../../db/audit/verify.ts";
import { readSlack, readSlackStatus } from "../../../db/channels/slack.ts";
import { listMcpHealth, type McpState } from "../../../db/diagnosis.ts";
import { type Gauges, readGauges } from "../../../db/gauges.ts";
import { readStatus } from "../../../db/knowledge/status.ts";
import { readConnections } from "../../../db/models.ts";
import { listSources, readSourceToken } from "../../../db/plugins/sources.ts";
import { countLiveWorkers } from "../../../db/replicas.ts";
import { readSecrets } from "../../../db/secrets.ts";
import type { Temporal } from "../../../temporal/client.ts";
import { countStuckJobs, readSchedule } from "../../../temporal/inspect.ts";
import { stuckByKind } from "../observe/metrics.ts";

type Test = [name: string, run: () => Promise<Finding | undefined> | Finding | undefined];

/** The daily sweep, and two hours for it to finish. */
const MAX_RETENTION_LAG_SECONDS = 26 * 3600;
const MAX_DELIVERY_SECONDS = 600;

export async function checkInstallation(basics: Basics, temporal: Temporal): Promise<Check[]> {
  const { db, keys, log } = basics;
  const [secrets, gauges, workers, jobs, models, servers, slack, sources] = await Promise.all([
    readSecrets(db, keys),
    readGauges(db),
    countLiveWorkers(db),
    countStuckJobs(temporal).catch(() => undefined),
    readConnections(db, keys),
    listMcpHealth(db),
    readSlack(db, keys.secret),
    listSources(db),
  ]);
  const tests: Test[] = [
    ["Workers", () => judgeWorkers(workers)],
    [
      "Schedules",
      () =>
        jobs
          ? checkSchedules(temporal)
          : failed("Temporal does not answer; run `rove doctor` on the server's machine."),
    ],
    ["Stuck work", () => judgeStuck(stuckByKind(gauges, jobs))],
    [
      "Models",
      () =>
        models.length > 0 ? undefined : failed("There is none; add one with `rove auth set`."),
    ],
    ...models.map(
      (model): Test => [
        `Model ${model.name}`,
        async () => {
          const test = await testModel(model, []);
          return test.ok
            ? ok(test.message)
            : failed(`${test.message} \`rove auth set ${model.name}\` changes the profile.`);
        },
      ],
    ),
    ...servers.map((server): Test => [`MCP ${server.name}`, () => judgeMcpServer(server)]),
    ["Slack", () => (slack?.settings.enabled ? checkSlack(basics, slack) : undefined)],
    ...sources
      .filter(({ approved }) => approved)
      .map(({ repo }): Test => [`GitHub ${repo}`, () => checkRepo(basics, repo)]),
    ["Embeddings", () => checkEmbeddings(basics)],
    ["Deliveries", () => judgeDeliveries(gauges)],
    ["Retention", () => judgeRetention(gauges)],
    ["Tools", () => judgeTools(gauges)],
    ["Audit log", () => checkAudit(basics)],
  ];
  const mask = maskWith(secrets);
  const checks = tests.map(async ([name, run]): Promise<Check[]> => {
    const finding = await Promise.resolve()
      .then(run)
      .catch((error: unknown) => {
        if (error instanceof Refusal) return failed(error.message);
        log.error({ error: errorOutline(error) }, "A check could not be made");
        return failed("It could not be tested; Rove's log says why.");
      });
    return finding ? [{ ...finding, name: mask(name), message: mask(finding.message) }] : [];
  });
  return (await Promise.all(checks)).flat();
}

function judgeWorkers(workers: number): Finding {
  if (workers === 0) return failed("None is alive; start one with `rove serve --role worker`.");
  return ok(`${workers} alive.`);
}

async function checkSchedules(temporal: Temporal): Promise<Finding> {
  for (const name of ["reconcile", "retention"]) {
    const state = await readSchedule(temporal, name);
    if (state === "missing")
      return failed(
        `Temporal has lost the ${name} schedule; restart Rove, which creates it again.`,
      );
    if (state === "paused")
      return failed(`The ${name} schedule is paused; unpause it in the Temporal UI.`);
  }
  return ok("Reconcile and retention are scheduled.");
}

function judgeStuck(counts: [kind: string, count: number][]): Finding {
  const stuck = counts
    .filter(([, count]) => count > 0)
    .map(([kind, count]) => plural(count, `${kind} workflow`));
  if (stuck.length === 0) return ok("None.");
  return failed(
    `${stuck.join(", ")}. Look for "An activity failed" in the log; terminating a workflow in the Temporal UI has it started afresh.`,
  );
}

function judgeMcpServer({ status, message }: McpState): Finding {
  if (status === "ok") return ok("It answered its latest check.");
  if (status === "checking") return warning("Its first check is under way; ask again in a moment.");
  if (status === "needs-sign-in")
    return failed("It needs a sign-in, under Settings → MCP servers.");
  return failed(`${excerpt(message, 300)} Mend it or switch it off under Settings → MCP servers.`);
}

async function checkSlack({ db, settings }: Basics, { secrets }: SlackSetup): Promise<Finding> {
  const workspace = await checkTokens(settings, { botToken: secrets.botToken }).catch(
    (error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      throw new Refusal(
        400,
        `${error.message.replace(/^botToken: | Nothing was saved\.$/g, "")} See Settings → Slack.`,
      );
    },
  );
  if (workspace.missingScopes.length > 0)
    return failed(
      `The app lacks ${workspace.missingScopes.join(", ")}; add that in Slack and install it again.`,
    );
  const { socket } = await readSlackStatus(db);
  if (socket && !socket.connected)
    return failed(
      `Its socket is closed (${socket.problem ?? "not yet opened"}); check the app-level token under Settings → Slack.`,
    );
  return ok(`Connected to ${workspace.name} as ${workspace.botName}.`);
}

async function checkRepo(basics: Basics, repo: string): Promise<Finding> {
  const github = await openGitHub(
    basics,
    await readSourceToken(basics.db, basics.keys.secret, repo),
  );
  await dataOf(github.rest.repos.get(inRepo(repo)));
  return ok("Rove can read it.");
}

async function checkEmbeddings({ db }: Basics): Promise<Finding | undefined> {
  const { embedding, hasPgvector } = await readStatus(db);
  if (!embedding) return undefined;
  if (!hasPgvector) return failed("Postgres has lost pgvector; install it again.");
  return embedding.problem
    ? failed(`${embedding.problem} See Settings → Knowledge.`)
    : ok(`${embedding.model} is in use.`);
}

function judgeDeliveries({ oldestDelivery, undelivered }: Gauges): Finding {
  if (oldestDelivery > MAX_DELIVERY_SECONDS)
    return failed(
      `A post has waited ${plural(Math.floor(oldestDelivery / 60), "minute")}; Settings → Slack says what holds it up.`,
    );
  if (undelivered > 0)
    return warning(
      `${plural(undelivered, "post")} failed or may not have arrived; see Settings → Slack.`,
    );
  return ok("Nothing is held up.");
}

function judgeRetention({ retentionLag }: Gauges): Finding {
  if (retentionLag <= MAX_RETENTION_LAG_SECONDS) return ok("Nothing is overdue for erasure.");
  return failed(
    `Content that expired ${plural(Math.floor(retentionLag / 3600), "hour")} ago is still there; run \`rove retention sweep\`.`,
  );
}

function judgeTools({ frozen, unknownOutcomes }: Gauges): Finding {
  const notes = [
    ...(unknownOutcomes > 0
      ? [`\`rove approvals\` lists ${plural(unknownOutcomes, "unknown outcome")} to answer.`]
      : []),
    ...(frozen ? ["They are frozen until `rove unfreeze`."] : []),
  ];
  return notes.length > 0
    ? warning(notes.join(" "))
    : ok("They are not frozen, and no outcome is unknown.");
}

async function checkAudit({ db, keys }: Basics): Promise<Finding> {
  const { entries, problem } = await verifyChain(db, keys.secret, undefined);
  return problem
    ? failed(
        `${problem.message} Find out who wrote to the database, and compare the log with an export or a backup.`,
      )
    : ok(`Intact up to its last entry, number ${entries}.`);
}
