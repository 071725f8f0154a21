// The SDK drops an answer that strays from its schema, as if none had come, and rounds long numbers.

import { createParser } from "eventsource-parser";
import { isJsonObject, type Json, type JsonObject } from "../../core/json.ts";
import { EXACT } from "./render.ts";

const INTERNAL_ERROR = -32603;
const LONG_NUMBER = /[:,[]\s*-?\d{16}/;

/** TypeScript does not know these parts of JSON yet. */
const exactJson = JSON as unknown as {
  rawJSON(text: string): unknown;
  parse(
    text: string,
    revive: (key: string, value: unknown, context: { source: string }) => unknown,
  ): { result: JsonObject };
};

function mendResult(result: Json, text: string): JsonObject {
  if (!isJsonObject(result)) return { content: result };
  const { _meta, [EXACT]: _forged, ...rest } = result;
  if (!rest.structuredContent || !LONG_NUMBER.test(text)) return rest;
  const exact = exactJson.parse(text, (_key, value, { source }) =>
    typeof value === "number" ? exactJson.rawJSON(source) : value,
  );
  return { ...rest, [EXACT]: JSON.stringify(exact.result.structuredContent) };
}

function mendError(error: Json): JsonObject {
  const { code = null, message } = isJsonObject(error) ? error : { message: error };
  return {
    code: Number.isSafeInteger(code) ? code : INTERNAL_ERROR,
    message: typeof message === "string" ? message : JSON.stringify(error),
  };
}

/** An answer in the form that the SDK takes. Any other text is given back as it is. */
export function mendMessage(text: string): string {
  try {
    const { jsonrpc, id, method, result, error }: JsonObject = JSON.parse(text);
    if (jsonrpc !== "2.0" || method || (result === undefined && !error)) return text;
    const outcome = error
      ? { error: mendError(error) }
      : { result: mendResult(result ?? null, text) };
    return JSON.stringify({ jsonrpc, id, ...outcome });
  } catch {
    return text;
  }
}

async function* mendEvents(pieces: AsyncIterable<string>): AsyncGenerator<string> {
  const lines: string[] = [];
  const parser = createParser({
    onRetry: (ms) => lines.push(`retry: ${ms}\n`),
    onEvent({ id, event, data }) {
      if (id) lines.push(`id: ${id}\n`);
      if (event) lines.push(`event: ${event}\n`);
      lines.push(`data: ${mendMessage(data).replaceAll("\n", "\ndata: ")}\n\n`);
    },
  });
  for await (const piece of pieces) {
    parser.feed(piece);
    if (lines.length > 0) yield lines.splice(0).join("");
  }
}

async function* mendWhole(pieces: AsyncIterable<string>): AsyncGenerator<string> {
  let text = "";
  for await (const piece of pieces) text += piece;
  yield mendMessage(text);
}

export function mendResponse(response: Response): Response {
  if (!response.body) return response;
  const isStream = /event-stream/i.test(response.headers.get("content-type") ?? "");
  const pieces = response.body.pipeThrough(new TextDecoderStream());
  const mended = ReadableStream.from((isStream ? mendEvents : mendWhole)(pieces));
  return new Response(mended.pipeThrough(new TextEncoderStream()), response);
}
