import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

export type WireMessage = {
  role: "system" | "user" | "assistant" | "tool";
  content: string | null;
  tool_call_id?: string;
  tool_calls?: {
    id: string;
    function: { name: string; arguments: string };
    [extra: string]: unknown;
  }[];
  [extra: string]: unknown;
};

export type ModelRequest = {
  model: string;
  stream?: boolean;
  messages: WireMessage[];
  tools?: { function: { name: string; description: string; parameters: object } }[];
  headers: IncomingMessage["headers"];
};

/** A string is streamed as text. A promise holds the stream there until it resolves. */
type Piece = string | Promise<unknown>;

export type ScriptedCall = { id?: string | null; name: string; arguments: object | string };

export type ScriptedReply = {
  reasoning?: string;
  text?: string | Piece[];
  calls?: ScriptedCall[];
  /** The pause between pieces. */
  delayMs?: number;
  /** With null, the connection closes with no finish reason and no `[DONE]`. */
  finishReason?: string | null;
  /** Sent as they are, in place of all the above. */
  chunks?: object[];
  /** An error answer in place of a stream. */
  error?: {
    status: number;
    body?: object /** The whole body, in place of `{error: body}`. */;
    raw?: unknown;
    headers?: Record<string, string>;
  };
};

export type Script = string | ScriptedReply | ((request: ModelRequest) => string | ScriptedReply);

export type ModelServer = {
  baseUrl: string;
  apiKey: string;
  model: string;
  /** Queues replies, one for each request. After them, `fallback` answers. */
  script(...replies: Script[]): void;
  fallback: Script;
  requests: ModelRequest[];
  /** Why requests were refused as malformed. Tests expect none. */
  violations: string[];
  /** Forgets the queue, the requests and the fallback that a test set. */
  reset(): void;
  close(): Promise<void>;
};

export const USAGE = { prompt_tokens: 20, completion_tokens: 5 };

/** A call of `run_command`. */
export function command(line: string, options: object = {}): ScriptedCall {
  return { name: "run_command", arguments: { command: line, ...options } };
}

/** A command whose lines in marks.txt count real executions. */
export function mark(label: string): ScriptedCall {
  return command(`echo ${label} >> marks.txt`);
}

/** A piece that never comes. */
export const silence: Promise<never> = new Promise(() => {});

/** What real providers answer with 400. */
function findViolation({ messages, tools, stream }: ModelRequest, raw: string): string | undefined {
  const legalName = /^[a-zA-Z0-9_-]{1,64}$/;
  let wellFormed = true;
  JSON.parse(raw, (key, value) => {
    wellFormed &&= key.isWellFormed() && (typeof value !== "string" || value.isWellFormed());
    return value;
  });
  if (!wellFormed) return "ill-formed Unicode";
  if (!stream) return "only streaming is scripted";
  if (tools?.length === 0) return "an empty list of tools";
  if (tools?.some((tool) => !legalName.test(tool.function.name))) return "illegal tool name";
  const seen = new Set<string>();
  const open = new Set<string>();
  for (const message of messages) {
    if (message.role === "tool") {
      if (!open.delete(message.tool_call_id ?? "")) return "a result without a call";
      if (!message.content) return "an empty result";
      continue;
    }
    if (open.size > 0) return "an unanswered call";
    if (!message.content?.trim() && !message.tool_calls?.length) return "an empty message";
    for (const call of message.tool_calls ?? []) {
      if (!call.id || seen.has(call.id)) return "a missing or repeated call id";
      if (!legalName.test(call.function.name)) return "illegal tool name";
      if (!isObjectText(call.function.arguments)) return "arguments are not a JSON object";
      seen.add(call.id);
      open.add(call.id);
    }
  }
  if (open.size > 0) return "an unanswered call";
  return messages.at(-1)?.role === "assistant" ? "the last message is the assistant's" : undefined;
}

function isObjectText(text: string): boolean {
  try {
    return JSON.parse(text).constructor === Object;
  } catch {
    return false;
  }
}

export function chunk(delta: object, finish_reason: string | null = null): object {
  return { object: "chat.completion.chunk", choices: [{ index: 0, delta, finish_reason }] };
}

function fail(
  response: ServerResponse,
  { status, body, raw, headers }: NonNullable<ScriptedReply["error"]>,
): void {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(JSON.stringify(raw ?? { error: body ?? { message: "Scripted failure" } }));
}

async function stream(response: ServerResponse, reply: ScriptedReply): Promise<void> {
  const send = (data: object) => response.write(`data: ${JSON.stringify(data)}\n\n`);
  const { reasoning, text = [], calls = [], delayMs, chunks } = reply;
  const { finishReason = calls.length > 0 ? "tool_calls" : "stop" } = reply;
  response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
  if (reasoning) send(chunk({ reasoning_content: reasoning }));
  for (const piece of typeof text === "string" ? text.split(/(?<= )/) : text) {
    if (typeof piece === "string") send(chunk({ content: piece }));
    else await piece;
    if (delayMs) await sleep(delayMs);
  }
  for (const [index, { id = `call_${index}`, name, arguments: given }] of calls.entries()) {
    const json = typeof given === "string" ? given : JSON.stringify(given);
    const half = Math.floor(json.length / 2);
    send(
      chunk({
        tool_calls: [
          { index, id: id ?? undefined, type: "function", function: { name, arguments: "" } },
        ],
      }),
    );
    for (const part of [json.slice(0, half), json.slice(half)]) {
      send(chunk({ tool_calls: [{ index, function: { arguments: part } }] }));
    }
  }
  if (finishReason === null) return void response.end();
  for (const data of chunks ?? [chunk({}, finishReason), { choices: [], usage: USAGE }]) send(data);
  response.end("data: [DONE]\n\n");
}

/** A strict stand-in for an OpenAI-compatible endpoint, on loopback. An empty `apiKey` asks for none. */
export async function startModelServer(
  options: { fallback?: Script; model?: string; apiKey?: string } = {},
): Promise<ModelServer> {
  const { fallback = "OK.", model = "scripted", apiKey = "" } = options;
  const queue: Script[] = [];

  async function answer(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const refuse = (status: number, code: string, message: string) =>
      fail(response, { status, body: { code, message } });
    const raw = await readText(incoming);
    if (incoming.method !== "POST" || incoming.url !== "/v1/chat/completions")
      return refuse(404, "", "No such route");
    const request: ModelRequest = { ...JSON.parse(raw), headers: incoming.headers };
    self.requests.push(request);
    const { authorization } = incoming.headers;
    if (self.apiKey && authorization !== `Bearer ${self.apiKey}`) {
      return refuse(401, "invalid_api_key", `Incorrect API key provided: ${authorization}`);
    }
    if (request.model !== model) return refuse(404, "model_not_found", "The model does not exist");
    const violation = findViolation(request, raw);
    if (violation) {
      self.violations.push(violation);
      return refuse(400, "invalid_request", violation);
    }
    const script = queue.shift() ?? self.fallback;
    const given = typeof script === "function" ? script(request) : script;
    const reply = typeof given === "string" ? { text: given } : given;
    return reply.error ? fail(response, reply.error) : stream(response, reply);
  }

  const server = createServer((incoming, response) =>
    answer(incoming, response).catch(() => response.destroy()),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const self: ModelServer = {
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    apiKey,
    model,
    fallback,
    requests: [],
    violations: [],
    script: (...replies) => void queue.push(...replies),
    reset() {
      queue.length = 0;
      Object.assign(self, { fallback, requests: [], violations: [] });
    },
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
  return self;
}
