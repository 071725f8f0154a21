import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../core/errors.ts";
import { Unreachable } from "./errors.ts";

const FIRST_DELAY_MS = 100;
const LONGEST_DELAY_MS = 2000;
/** Three of the server's usual keep-alives. After a laptop's sleep, a dead connection gives no other sign. */
const SILENCE_MS = 45_000;

/** Rides out a restart, a broken network or a limit, and says so once for all who are waiting on it. */
export class Retrier {
  readonly #tell: (sentence: string) => void;
  readonly #patienceMs: number;
  #isDown = false;

  constructor(tell: (sentence: string) => void, patienceMs = Number.POSITIVE_INFINITY) {
    this.#tell = tell;
    this.#patienceMs = patienceMs;
  }

  get isDown(): boolean {
    return this.#isDown;
  }

  /**
   * Repeats a request, which must be safe to repeat, until Rove answers. `signal` ends only the
   * repeating, with undefined: an attempt that is under way is heard out.
   */
  async persist<T>(request: () => Promise<T>, signal?: AbortSignal): Promise<T | undefined> {
    const start = performance.now();
    for (let delayMs = FIRST_DELAY_MS; ; delayMs = Math.min(delayMs * 2, LONGEST_DELAY_MS)) {
      try {
        const answer = await request();
        this.#become(false, "Connected again.");
        return answer;
      } catch (error) {
        if (signal?.aborted) return undefined;
        if (!isPassing(error) || performance.now() - start > this.#patienceMs) throw error;
        this.#become(true, `${error.message} Trying again…`);
      }
      if (!(await pause(delayMs, signal))) return undefined;
    }
  }

  /**
   * Reads a stream that is meant never to end, and opens it again whenever it does. `decode` starts
   * afresh for each connection, so half a record is never joined to the next one's start.
   */
  async *follow<T>(
    open: () => Promise<Response>,
    decode: (text: ReadableStream<string>) => AsyncIterable<T>,
    signal?: AbortSignal,
  ): AsyncGenerator<T> {
    do {
      const response = await this.persist(open, signal);
      if (!response?.body) return;
      const silence = new AbortController();
      const timer = setTimeout(() => silence.abort(), SILENCE_MS).unref();
      const heard = new TransformStream<string, string>({
        transform(text, stream) {
          timer.refresh();
          stream.enqueue(text);
        },
      });
      try {
        const text = response.body.pipeThrough(new TextDecoderStream());
        yield* decode(text.pipeThrough(heard, { signal: silence.signal }));
      } catch (error) {
        // Fetch reports a broken connection as a TypeError.
        if (!signal?.aborted && !silence.signal.aborted && !(error instanceof TypeError))
          throw error;
      } finally {
        clearTimeout(timer);
      }
    } while (await pause(FIRST_DELAY_MS, signal));
  }

  #become(isDown: boolean, sentence: string): void {
    if (this.#isDown === isDown) return;
    this.#isDown = isDown;
    this.#tell(sentence);
  }
}

function isPassing(error: unknown): error is Error {
  if (error instanceof Refusal) return error.status >= 500 || error.status === 429;
  return error instanceof Unreachable;
}

/** False if it was cut short. */
function pause(delayMs: number, signal?: AbortSignal): Promise<boolean> {
  return sleep(delayMs, true, { signal }).catch(() => false);
}
