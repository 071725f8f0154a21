import { constants } from "node:os";

// One Ctrl+C arrives from the terminal, from npm and from the launcher.
const ECHO_MS = 1000;

/**
 * Aborts at the first request to stop. A second request exits at once, and so does the death of the
 * launcher, which holds the other end of the IPC channel. Either is as safe as any crash.
 */
export function watchStopRequests(): AbortSignal {
  const stopping = new AbortController();
  let requestedAt = Number.NEGATIVE_INFINITY;

  function exitUnlessEcho(signal: NodeJS.Signals): void {
    if (performance.now() - requestedAt > ECHO_MS) process.exit(128 + constants.signals[signal]);
  }

  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(signal, () => {
      // Closing the terminal is no reason to cut a drain short, though it does kill npm.
      if (stopping.signal.aborted && signal !== "SIGHUP") return exitUnlessEcho(signal);
      requestedAt = performance.now();
      stopping.abort();
    });
  }

  // The channel may have closed while the modules were loading.
  if (process.send && !process.connected) exitUnlessEcho("SIGKILL");
  process.on("disconnect", () => exitUnlessEcho("SIGKILL"));
  process.channel?.unref();
  return stopping.signal;
}
