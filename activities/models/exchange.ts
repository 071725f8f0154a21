import { Agent, type Response as Answer, fetch } from "undici";
import { type Json, parseJson } from "../../core/json.ts";
import type { ModelConnection } from "../../core/models.ts";
import { BrokeOff, providerError, unreachable } from "./faults.ts";
import { ModelError, type ModelRequest } from "./model.ts";

const MAX_BYTES = 128 * 2 ** 20;
const MAX_ERROR_LENGTH = 64_000;

// Rove's idle timer is the only limit. The default would end a slow local model's silence at 300 s.
const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });

/** What an SDK's client is made from. */
export type Transport = { baseURL: string; fetch: typeof globalThis.fetch };

export type Outgoing = {
  /** The only ones sent, since the SDKs add keys and headers from the environment whatever the address. */
  headers: Record<string, string>;
  /** Has the SDK make one request. The SDK gets an empty answer, and Rove reads the real one. */
  send(transport: Transport): Promise<unknown>;
};

export function keyHeader({ apiKey, baseUrl }: ModelConnection): Record<string, string> {
  if (!apiKey) return {};
  // Azure's addresses with an api-version would take a bearer for an Entra token.
  const isAzure = new URL(baseUrl).searchParams.has("api-version");
  return isAzure ? { "api-key": apiKey } : { authorization: `Bearer ${apiKey}` };
}

/**
 * Makes one request, and yields its answer's text as it arrives. The SDKs' own readers will not do:
 * they hide keep-alives and early ends, and drop or print what is not in their own shape.
 *
 * A fault of the provider or the connection is a `ModelError`. Anything else thrown is the
 * signal's reason, or a bug.
 */
export async function* exchange(
  model: ModelConnection,
  request: Pick<ModelRequest, "signal"> & Partial<Pick<ModelRequest, "idleMs" | "history">>,
  outgoing: Outgoing,
): AsyncGenerator<string> {
  const over = new AbortController();
  const idle =
    request.idleMs === undefined ? undefined : setTimeout(() => over.abort(), request.idleMs);
  try {
    const answer = await connect(model, outgoing, AbortSignal.any([request.signal, over.signal]));
    if (!answer) throw over.signal.aborted ? new BrokeOff() : unreachable(model);
    idle?.refresh();
    const pieces = readBody(answer, () => idle?.refresh());
    if (answer.ok) return yield* pieces;
    const text = await readError(pieces);
    throw providerError(model, request, {
      status: answer.status,
      body: parseJson(text) ?? text,
      retryAfter: answer.headers.get("retry-after"),
    });
  } catch (error) {
    request.signal.throwIfAborted();
    throw error;
  } finally {
    clearTimeout(idle);
    over.abort();
  }
}

/** Follows no redirect, so that the key reaches only its own address. Undefined if nothing answered. */
async function connect(
  model: ModelConnection,
  { headers, send }: Outgoing,
  signal: AbortSignal,
): Promise<Answer | undefined> {
  const { origin, pathname, search } = new URL(model.baseUrl);
  let sent: Promise<Answer> | undefined;
  const transport: Transport = {
    baseURL: origin + pathname,
    async fetch(url, { method, body } = {}) {
      sent = fetch(`${url}${search}`, {
        ...{ method, signal, dispatcher, redirect: "manual" },
        body: typeof body === "string" ? body : undefined,
        headers: { "content-type": "application/json", "user-agent": "Rove", ...headers },
      });
      await sent;
      return Response.json({});
    },
  };
  await send(transport).catch((error: unknown) => {
    if (!sent) throw error;
  });
  return sent?.catch(() => undefined);
}

async function* readBody({ body }: Answer, onBytes: () => void): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  const reader = body?.getReader();
  for (let size = 0; reader; ) {
    const { done, value } = await reader.read().catch(() => Promise.reject(new BrokeOff()));
    if (done) return;
    onBytes();
    size += value.length;
    if (size > MAX_BYTES)
      throw new ModelError("lasting", "The model's reply passed Rove's limit of 128 MB.");
    yield decoder.decode(value, { stream: true });
  }
}

/** The pieces that arrived. Whether they make a whole is for the reader to judge. */
export async function* untilBreak(pieces: AsyncIterable<string>): AsyncGenerator<string> {
  try {
    yield* pieces;
  } catch (error) {
    if (!(error instanceof BrokeOff)) throw error;
  }
}

async function readError(pieces: AsyncIterable<string>): Promise<string> {
  let text = "";
  for await (const piece of untilBreak(pieces)) {
    text += piece;
    if (text.length > MAX_ERROR_LENGTH) break;
  }
  return text;
}

/** Asks for metadata. Undefined if the answer is not JSON. */
export async function fetchJson(
  model: ModelConnection,
  signal: AbortSignal,
  outgoing: Outgoing,
): Promise<Json | undefined> {
  let text = "";
  for await (const piece of exchange(model, { signal }, outgoing)) text += piece;
  return parseJson(text);
}
