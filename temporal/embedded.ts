/** What Rove knows about running its own Temporal. cli/serve starts and watches the process. */

export type EmbeddedTemporal = { port: number; uiPort: number; namespace: string };

/**
 * The command line of a server that keeps its database in the folder where it starts. The file's
 * name is relative because Temporal reads it as a URL, in which `?` and `%` have a meaning.
 */
export function temporalCommand(server: EmbeddedTemporal, label: string): string[] {
  return [
    ...["temporal", "server", "start-dev"],
    // With no configuration file, the profile does nothing but label the process.
    ...["--disable-config-file", "--disable-config-env", "--profile", label],
    // Neither gRPC nor the UI has a sign-in.
    ...["--ip", "127.0.0.1", "--port", `${server.port}`],
    ...["--ui-port", `${server.uiPort}`, "--ui-public-path", "/temporal"],
    ...["--namespace", server.namespace],
    ...["--log-level", "error"],
    ...["--db-filename", "temporal.db"],
    ...["--sqlite-pragma", "journal_mode=WAL"],
    // A power cut may cost its last writes, though never the file. Reconcile makes up for them.
    ...["--sqlite-pragma", "synchronous=NORMAL"],
    ...["--dynamic-config-value", "system.enableActivityEagerExecution=true"],
    ...["--dynamic-config-value", "history.transferProcessorMaxPollRPS=1000"],
    ...["--dynamic-config-value", "frontend.enableServerVersionCheck=false"],
  ];
}

/** Asks through the UI, so that one answer vouches for the UI, gRPC and the namespace. */
export async function temporalAnswers({ uiPort, namespace }: EmbeddedTemporal): Promise<boolean> {
  const url = `http://127.0.0.1:${uiPort}/temporal/api/v1/namespaces/${encodeURIComponent(namespace)}`;
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(2000) });
    await response.body?.cancel();
    return response.ok;
  } catch {
    return false;
  }
}

/** Whether the output of a server that failed to start puts the blame on its database. */
export function blamesDatabase(output: string): boolean {
  return /sql|database|schema/i.test(output);
}
