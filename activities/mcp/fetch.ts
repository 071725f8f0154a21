import { AddressRefused, surelyNotSent, Unreachable } from "../guarded-fetch.ts";
import { Failure, MAX_MESSAGE_BYTES, TOO_LARGE } from "./failure.ts";

export const DROPPED = "The connection was lost before it answered.";

/** Only the guard's own messages are passed on. Any other may quote a header or the whole address. */
export function failureOfFetch(error: unknown): Failure {
  const isAddressRefused = error instanceof AddressRefused;
  const message = isAddressRefused || error instanceof Unreachable ? error.message : DROPPED;
  return new Failure(surelyNotSent(error) ? "not-sent" : "lost", message, { isAddressRefused });
}

/**
 * The same response with a bounded body. A body that breaks off just ends, so that what came before is
 * still read, and `ended` is told why no more will come.
 */
export function watched(response: Response, ended: (why: string) => void = () => {}): Response {
  const { body } = response;
  if (!body) return response;
  async function* pieces(stream: ReadableStream<Uint8Array>): AsyncGenerator<Uint8Array> {
    let bytes = 0;
    try {
      for await (const piece of stream) {
        bytes += piece.length;
        if (bytes > MAX_MESSAGE_BYTES) return ended(TOO_LARGE);
        yield piece;
      }
    } catch {}
    ended(DROPPED);
  }
  return new Response(ReadableStream.from(pieces(body)), response);
}
