import { errorOutline } from "../core/errors.ts";
import type { Log } from "../core/log.ts";

export const RATE_SECONDS = 60;
const SHARE_MS = 500;

/** Adds to a count that all replicas keep, and gives its total and how long its minute has left. */
export type Share = (key: string, count: number) => Promise<{ count: number; leftMs: number }>;

type Minute = { count: number; unshared: number; endsAt: number };

/**
 * Allows `max` in the minute that a key's first use begins. It answers from memory, and shares its
 * counts a moment later, so that no request waits for Postgres.
 */
export class Rate {
  readonly #minutes = new Map<string, Minute>();
  readonly #max: number;
  readonly #log: Log;
  readonly #share: Share | undefined;

  constructor(max: number, log: Log, share?: Share) {
    this.#max = max;
    this.#log = log;
    this.#share = share;
  }

  get size(): number {
    return this.#minutes.size;
  }

  /** Counts one and gives 0, or else gives the seconds until there is room. */
  take(key: string): number {
    if (this.#max === 0) return 0;
    const now = performance.now();
    const minute = this.#minuteOf(key, now);
    if (minute.count >= this.#max) return Math.ceil((minute.endsAt - now) / 1000);
    minute.count++;
    if (this.#share && minute.unshared++ === 0)
      setTimeout(() => this.#settle(key, minute), SHARE_MS).unref();
    return 0;
  }

  #minuteOf(key: string, now: number): Minute {
    // Oldest first, so this forgets idle keys without visiting the rest.
    for (const [each, { endsAt }] of this.#minutes) {
      if (endsAt > now) break;
      this.#minutes.delete(each);
    }
    const known = this.#minutes.get(key);
    if (known && known.endsAt > now) return known;
    const minute = { count: 0, unshared: 0, endsAt: now + RATE_SECONDS * 1000 };
    this.#minutes.delete(key);
    this.#minutes.set(key, minute);
    return minute;
  }

  /** If Postgres does not answer, this replica goes by its own count. */
  async #settle(key: string, minute: Minute): Promise<void> {
    const { unshared } = minute;
    minute.unshared = 0;
    // What belongs to a minute that has ended must not be charged to the next.
    if (minute.endsAt <= performance.now()) return;
    const shared = await this.#share?.(key, unshared).catch((error: unknown) =>
      this.#log.debug({ error: errorOutline(error) }, "A rate was not shared"),
    );
    if (!shared) return;
    minute.count = Math.max(minute.count, shared.count + minute.unshared);
    minute.endsAt = Math.min(minute.endsAt, performance.now() + shared.leftMs);
  }
}
