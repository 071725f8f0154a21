import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { NativeConnection, Runtime, type TLSConfig } from "@temporalio/worker";
import { errorOutline, StartError } from "../core/errors.ts";
import type { Log } from "../core/log.ts";
import type { Settings } from "../core/settings.ts";
import { SEARCH_ATTRIBUTES } from "../core/workflow-labels.ts";

/** The SDK's own lines go to Rove's log, and Rove alone decides what a signal means. */
export function installRuntime(log: Log): void {
  const note =
    (level: keyof Log) =>
    (message: string, meta: Record<string, unknown> = {}): void => {
      const { workflowId, activityType, error } = meta;
      log[level](
        { workflowId, activityType, ...(error !== undefined && { error: errorOutline(error) }) },
        message,
      );
    };
  const ignore = (): void => {};
  const levels = {
    TRACE: ignore,
    DEBUG: ignore,
    INFO: note("debug"),
    WARN: note("info"),
    ERROR: note("error"),
  };
  Runtime.install({
    shutdownSignals: [],
    logger: {
      log: (level, message, meta) => levels[level](message, meta),
      trace: ignore,
      debug: ignore,
      info: levels.INFO,
      warn: levels.WARN,
      error: levels.ERROR,
    },
    telemetryOptions: { logging: { filter: { core: "ERROR", other: "ERROR" }, forward: {} } },
  });
}

async function readTls(settings: Settings): Promise<TLSConfig | boolean> {
  const read = async (
    name: keyof Settings & `TEMPORAL_TLS_${string}_PATH`,
  ): Promise<Buffer | undefined> => {
    const path = settings[name];
    if (!path) return undefined;
    return readFile(path).catch(() => {
      throw new StartError(`${name} names a file that cannot be read: ${path}.`);
    });
  };
  const serverRootCACertificate = await read("TEMPORAL_TLS_SERVER_CA_CERT_PATH");
  const crt = await read("TEMPORAL_TLS_CLIENT_CERT_PATH");
  const key = await read("TEMPORAL_TLS_CLIENT_KEY_PATH");
  if (!crt !== !key) {
    throw new StartError(
      "TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH must be set together.",
    );
  }
  const serverNameOverride = settings.TEMPORAL_TLS_SERVER_NAME;
  const implied = Boolean(
    settings.TEMPORAL_API_KEY ?? serverRootCACertificate ?? crt ?? serverNameOverride,
  );
  if (!(settings.TEMPORAL_TLS ?? implied)) return false;
  return {
    serverRootCACertificate,
    serverNameOverride,
    clientCertPair: crt && key && { crt, key },
  };
}

/** Connects, and changes nothing. */
export async function dial(address: string, settings: Settings): Promise<NativeConnection> {
  const security = settings.TEMPORAL_ADDRESS
    ? { tls: await readTls(settings), apiKey: settings.TEMPORAL_API_KEY }
    : {};
  return NativeConnection.connect({ address, ...security }).catch(() => {
    throw new StartError(
      `Temporal does not answer at ${address}; check TEMPORAL_ADDRESS, TEMPORAL_TLS and TEMPORAL_API_KEY.`,
    );
  });
}

/** One connection serves the client and the worker, which lets a turn start without a poll. */
export async function connect(address: string, settings: Settings): Promise<NativeConnection> {
  const connection = await dial(address, settings);
  try {
    await prepareNamespace(connection, settings.TEMPORAL_NAMESPACE);
    return connection;
  } catch (error) {
    await connection.close();
    throw error;
  }
}

const KEYWORD = 2;

const NAMES = Object.values(SEARCH_ATTRIBUTES);

/** gRPC's codes for a caller that is turned away, and for a server that is slow, busy or gone. */
const REFUSED = [7, 16];
const SILENT = [1, 4, 8, 14];

/** Such a fault says nothing of the namespace, so advice about that would mislead. */
function throwIfUnheard({ code = 0 }: { code?: number }, namespace: string): void {
  if (REFUSED.includes(code))
    throw new StartError(
      `Temporal refuses Rove the namespace "${namespace}"; check that TEMPORAL_API_KEY or the client certificate is valid for it, and that on Temporal Cloud TEMPORAL_NAMESPACE ends in the account's id.`,
    );
  if (SILENT.includes(code))
    throw new StartError("Temporal is down or overloaded; see its log, and try again.");
}

/** It throws if there is no such namespace, or Temporal will not say. */
export async function hasSearchAttributes(
  { workflowService }: NativeConnection,
  namespace: string,
): Promise<boolean> {
  await workflowService.describeNamespace({ namespace }).catch((error) => {
    throwIfUnheard(error, namespace);
    throw new StartError(
      `Temporal has no namespace "${namespace}" that Rove may use; create it or set TEMPORAL_NAMESPACE.`,
    );
  });
  // Temporal Cloud closes its operator service, so a query is the one test that works everywhere.
  const query = NAMES.map((name) => `${name} = ''`).join(" and ");
  return workflowService.countWorkflowExecutions({ namespace, query }).then(
    () => true,
    (error) => {
      throwIfUnheard(error, namespace);
      return false;
    },
  );
}

/** Safe to repeat, and needed again whenever Temporal's own database was lost. */
export async function prepareNamespace(
  connection: NativeConnection,
  namespace: string,
): Promise<void> {
  if (await hasSearchAttributes(connection, namespace)) return;
  const searchAttributes = Object.fromEntries(NAMES.map((name) => [name, KEYWORD]));
  await connection.operatorService
    .addSearchAttributes({ namespace, searchAttributes })
    .catch(async () => {
      if (await hasSearchAttributes(connection, namespace)) return;
      throw new StartError(
        `Add the Keyword search attributes ${NAMES.join(" and ")} to the Temporal namespace "${namespace}".`,
      );
    });
  // A production server goes on refusing them until its cache is next refreshed.
  for (let tries = 0; tries < 120 && !(await hasSearchAttributes(connection, namespace)); tries++)
    await sleep(500);
}
