import { StartError } from "../../../core/errors.ts";
import { watchStopRequests } from "../stop-requests.ts";

/** Lets `work` undo itself on Ctrl+C, and then fails with `ifStopped`. */
export async function untilStopped(
  ifStopped: string,
  work: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const signal = watchStopRequests();
  await work(signal).catch((error: unknown) => {
    throw signal.aborted ? new StartError(ifStopped) : error;
  });
}
