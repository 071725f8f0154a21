type WithSlot = <T>(owner: string, signal: AbortSignal, work: () => Promise<T>) => Promise<T>;

/** Runs at most `total` jobs at once, in order, and at most `perOwner` of one owner's, so that none takes all. */
export function createSlots(total: number, perOwner: number): WithSlot {
  const running: string[] = [];
  const waiting = new Set<{ owner: string; start(): void }>();

  function admit(): void {
    for (const job of waiting) {
      if (running.length >= total) return;
      if (running.filter((owner) => owner === job.owner).length >= perOwner) continue;
      waiting.delete(job);
      running.push(job.owner);
      job.start();
    }
  }

  return async (owner, signal, work) => {
    signal.throwIfAborted();
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    const job = { owner, start: resolve };
    const leave = (): void => {
      if (waiting.delete(job)) reject(signal.reason);
    };
    signal.addEventListener("abort", leave);
    waiting.add(job);
    admit();
    await promise.finally(() => signal.removeEventListener("abort", leave));
    try {
      return await work();
    } finally {
      running.splice(running.indexOf(owner), 1);
      admit();
    }
  };
}
