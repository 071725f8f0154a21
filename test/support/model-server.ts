import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { Abilities, ModelKind } from "../../core/models.ts";
import type { TokenCounts } from "../../core/usage.ts";
import { anthropic } from "./protocols/anthropic.ts";
import { ollama } from "./protocols/ollama.ts";
import { openai } from "./protocols/openai.ts";
import type { StandIn } from "./protocols/stand-in.ts";

export { chunk } from "./protocols/openai.ts";

export type WireMessage = {
  role: "system" | "user" | "assistant" | "tool";
  content: string | null;
  /** In base64. */
  images?: string[];
  tool_call_id?: string;
  tool_calls?: {
    id: string;
    function: { name: string; arguments: string };
    [extra: string]: unknown;
  }[];
  [extra: string]: unknown;
};

/** A request in OpenAI's shape, whichever protocol carried it. */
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
  /**
   * `length` and `content_filter` are put in the protocol's own words. With null, the connection
   * closes before the reply's end.
   */
  finishReason?: string | null;
  /** The counts to report, in place of `USAGE`; null for none. */
  usage?: TokenCounts | null;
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
  kind: ModelKind;
  baseUrl: string;
  apiKey: string;
  model: string;
  /** Queues replies, one for each request. After them, `fallback` answers. */
  script(...replies: Script[]): void;
  fallback: Script;
  /** What the provider's metadata says. With `images: false`, it refuses images too. */
  metadata: Abilities;
  /** Requests for a reply; those for metadata are not among them. */
  requests: ModelRequest[];
  /** The same requests' bodies, as they were sent. */
  bodies: string[];
  /** Why requests were refused as malformed. Tests expect none. */
  violations: string[];
  /** Forgets the queue, the requests, and the fallback and metadata that a test set. */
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

const STAND_INS: Record<ModelKind, StandIn> = { openai, ollama, anthropic };

/** What every real provider answers with 400. */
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
  if (tools && new Set(tools.map((tool) => tool.function.name)).size < tools.length)
    return "a repeated tool name";
  if (tools?.length > 128) return "more than 128 tools";
  const seen = new Set<string>();
  const open = new Set<string>();
  for (const message of messages) {
    if (message.role === "tool") {
      if (!open.delete(message.tool_call_id ?? "")) return "a result without a call";
      if (!message.content) return "an empty result";
      continue;
    }
    if (open.size > 0) return "an unanswered call";
    if (!message.content?.trim() && !message.tool_calls?.length && !message.images?.length)
      return "an empty message";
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

async function* paced({ text = [], delayMs }: ScriptedReply): AsyncGenerator<string> {
  for (const piece of typeof text === "string" ? text.split(/(?<= )/) : text) {
    if (typeof piece === "string") yield piece;
    else await piece;
    if (delayMs) await sleep(delayMs);
  }
}

/** A strict stand-in for a provider's endpoint, on loopback. An empty `apiKey` asks for none. */
export async function startModelServer(
  options: {
    kind?: ModelKind;
    metadata?: Abilities;
    fallback?: Script;
    model?: string;
    apiKey?: string;
  } = {},
): Promise<ModelServer> {
  const {
    kind = "openai",
    metadata = {},
    fallback = "OK.",
    model = "scripted",
    apiKey = "",
  } = options;
  const standIn = STAND_INS[kind];
  const queue: Script[] = [];

  async function answer(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const sendJson = (status: number, body: unknown, headers = {}) =>
      void response
        .writeHead(status, { "content-type": "application/json", ...headers })
        .end(JSON.stringify(body));
    const refuse = (status: number, code: string, message: string) =>
      sendJson(status, standIn.errorBody(status, { code, message }));
    const raw = await readText(incoming);
    const { headers } = incoming;
    const route = `${incoming.method} ${incoming.url}`;
    const hasKey = !self.apiKey || headers.authorization === `Bearer ${self.apiKey}`;
    const refuseKey = () =>
      refuse(401, "invalid_api_key", `Incorrect API key provided: ${headers.authorization}`);

    if (route === standIn.metadataRoute(model))
      return hasKey ? sendJson(200, standIn.describe(model, self.metadata)) : refuseKey();
    if (route !== standIn.replyRoute) return refuse(404, "", "No such route");
    const body = JSON.parse(raw);
    const request: ModelRequest = { ...standIn.read(body), headers };
    self.requests.push(request);
    self.bodies.push(raw);
    if (!hasKey) return refuseKey();
    if (request.model !== model) return refuse(404, "model_not_found", "The model does not exist");
    const violation = standIn.findViolation?.(body, headers) ?? findViolation(request, raw);
    if (violation) {
      self.violations.push(violation);
      return refuse(400, "invalid_request", violation);
    }
    if (self.metadata.images === false && request.messages.some(({ images }) => images?.length))
      return refuse(standIn.noImages.status, "", standIn.noImages.message);
    const refusal = standIn.findRefusal?.(body, self.metadata);
    if (refusal) return refuse(400, "", refusal);

    const script = queue.shift() ?? self.fallback;
    const given = typeof script === "function" ? script(request) : script;
    const reply = typeof given === "string" ? { text: given } : given;
    if (reply.error) {
      const { status, body: problem = { message: "Scripted failure" }, raw: whole } = reply.error;
      return sendJson(status, whole ?? standIn.errorBody(status, problem), reply.error.headers);
    }
    const { usage = { inputTokens: USAGE.prompt_tokens, outputTokens: USAGE.completion_tokens } } =
      reply;
    response.writeHead(200, { "content-type": standIn.contentType }).flushHeaders();
    for await (const bytes of standIn.stream({ ...reply, usage }, paced(reply), body))
      response.write(bytes);
    response.end();
  }

  const server = createServer((incoming, response) =>
    answer(incoming, response).catch(() => response.destroy()),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const self: ModelServer = {
    kind,
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}${standIn.base}`,
    apiKey,
    model,
    fallback,
    metadata,
    requests: [],
    bodies: [],
    violations: [],
    script: (...replies) => void queue.push(...replies),
    reset() {
      queue.length = 0;
      Object.assign(self, { fallback, metadata, requests: [], bodies: [], violations: [] });
    },
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
  return self;
}
