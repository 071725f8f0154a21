import { createParser, type EventSourceMessage } from "eventsource-parser";
import { z } from "zod";
import { isJsonObject, type Json, parseJson } from "../../core/json.ts";
import type { ModelConnection } from "../../core/models.ts";
import { exchange, type Outgoing, untilBreak } from "./exchange.ts";
import { BrokeOff, providerError, unreadable, wrongAddress } from "./faults.ts";
import type { ModelRequest } from "./model.ts";

/** A field that Rove can do without, so that null or a value of another type reads as absent. */
export function loose<T>(schema: z.ZodType<T>): z.ZodType<T | undefined> {
  return schema.optional().catch(undefined);
}

export const TokenCount = loose(z.number().int().min(0).max(1e9));

/** OpenAI's `[DONE]`. */
export const DONE = Symbol("done");

/** One message of a stream, as `schema` reads it. Throws the error that it holds, if it holds one. */
export function readMessage<T>(
  model: ModelConnection,
  request: ModelRequest,
  schema: z.ZodType<T>,
  message: Json,
): T {
  const first = Array.isArray(message) ? message[0] : message;
  if (isJsonObject(first)) {
    const { error, object, type } = first;
    const holdsOne = isJsonObject(error) ? Object.values(error).some(Boolean) : Boolean(error);
    if (holdsOne || object === "error" || type === "error")
      throw providerError(model, request, { body: error ?? first });
  }
  const { data } = schema.safeParse(message);
  if (data === undefined) throw unreadable();
  return data;
}

function parse(text: string): Json {
  const value = parseJson(text);
  if (value === undefined) throw unreadable();
  return value;
}

/** The answer's text from its first visible character, which tells more than its content type does. */
async function* readText(
  model: ModelConnection,
  request: ModelRequest,
  outgoing: Outgoing,
): AsyncGenerator<string> {
  let begun = false;
  for await (const given of untilBreak(exchange(model, request, outgoing))) {
    const piece = begun ? given : given.trimStart();
    if (piece === "") continue;
    if (!begun && piece.startsWith("<")) throw wrongAddress(model);
    begun = true;
    yield piece;
  }
}

/** Server-sent events, or the one `whole` JSON body of a provider that does not stream. A break just ends them. */
export async function* readEvents(
  model: ModelConnection,
  request: ModelRequest,
  outgoing: Outgoing,
): AsyncGenerator<{ message: Json; whole: boolean } | typeof DONE> {
  const events: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (event) => events.push(event) });
  function* take(
    ready: EventSourceMessage[],
  ): Generator<{ message: Json; whole: false } | typeof DONE> {
    for (const { event, data } of ready) {
      if (event === "error") throw providerError(model, request, { body: parseJson(data) ?? data });
      if (data.trim() === "[DONE]") yield DONE;
      else if (event !== "ping" && data.trim() !== "") yield { message: parse(data), whole: false };
    }
  }

  let whole: boolean | undefined;
  let body = "";
  for await (const piece of readText(model, request, outgoing)) {
    whole ??= /^[{[]/.test(piece);
    if (whole) body += piece;
    else parser.feed(piece);
    yield* take(events.splice(0));
  }
  if (whole) {
    const message = parseJson(body);
    if (message === undefined) throw new BrokeOff();
    return yield { message, whole };
  }
  // The last event may lack its blank line. If it lacks more, the stream broke there.
  parser.feed("\n\n");
  yield* take(
    events.filter(({ data }) => data.trim() === "[DONE]" || parseJson(data) !== undefined),
  );
}

/** One JSON value a line. A break just ends them. */
export async function* readLines(
  model: ModelConnection,
  request: ModelRequest,
  outgoing: Outgoing,
): AsyncGenerator<Json> {
  let rest = "";
  for await (const piece of readText(model, request, outgoing)) {
    const lines = piece.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    for (const line of lines) if (line.trim() !== "") yield parse(line);
  }
  // The last line may lack its line break. If it lacks more, the stream broke there.
  const last = parseJson(rest);
  if (last !== undefined) yield last;
}
