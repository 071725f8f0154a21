import { once } from "node:events";
import { extname } from "node:path";
import { Worker } from "node:worker_threads";

type Limits = {
  /** For one question. It counts the thread's own work, so a busy machine fails nothing. */
  cpuMs: number;
  /** For its objects, and as much again for its buffers. */
  heapMb?: number;
};

const WATCH_EVERY_MS = 100;
/** A thread that does nothing for this long waits for something that will never come. */
const MAX_IDLE_MS = 30_000;

/** Calls `onOverrun` once the thread has worked for `cpuMs` more, hoards buffers or hangs. */
function watch(
  thread: Worker,
  { cpuMs, heapMb = Infinity }: Limits,
  onOverrun: () => void,
): NodeJS.Timeout {
  let startMs: number | undefined;
  const start = thread.performance.eventLoopUtilization();
  return setInterval(async () => {
    if (thread.performance.eventLoopUtilization(start).idle > MAX_IDLE_MS) return onOverrun();
    const [usage, memory] = await Promise.all([
      thread.cpuUsage(),
      thread.getHeapStatistics(),
    ]).catch(() => []);
    if (!usage || !memory) return;
    const usedMs = (usage.user + usage.system) / 1000;
    startMs ??= usedMs;
    if (usedMs - startMs > cpuMs || memory.external_memory > heapMb * 2 ** 20) onOverrun();
  }, WATCH_EVERY_MS);
}

/**
 * For work that hostile input can stall or crash. The module `name`, beside `importer`, answers each
 * message with one. The answer is undefined if it threw or passed a limit, and the next question
 * gets a new thread.
 */
export function createThread<Question, Answer>(
  name: string,
  importer: string,
  limits: Limits,
): (question: Question) => Promise<Answer | undefined> {
  let thread: Worker | undefined;
  let queue: Promise<unknown> = Promise.resolve();

  async function ask(question: Question): Promise<Answer | undefined> {
    // One that has ended since its last answer has this id.
    if (thread?.threadId === -1) thread = undefined;
    thread ??= new Worker(new URL(name + extname(importer), importer), {
      execArgv: [],
      resourceLimits: { maxOldGenerationSizeMb: limits.heapMb },
    }).on("error", () => {});
    const current = thread;
    current.postMessage(question);
    current.ref();
    const over = new AbortController();
    const giveUp = (): void => over.abort();
    current.once("exit", giveUp);
    const watcher = watch(current, limits, giveUp);
    try {
      const [answer] = await once(current, "message", { signal: over.signal });
      return answer;
    } catch {
      thread = undefined;
      await current.terminate();
      return undefined;
    } finally {
      clearInterval(watcher);
      current.off("exit", giveUp).unref();
    }
  }

  return (question) => {
    const answer = queue.then(() => ask(question));
    queue = answer.catch(() => undefined);
    return answer;
  };
}
