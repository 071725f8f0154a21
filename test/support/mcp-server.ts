import { randomUUID } from "node:crypto";
import { once } from "node:events";
import {
  createServer,
  type IncomingMessage,
  type RequestListener,
  type ServerResponse,
} from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { checks, cleanups } from "./rove.ts";

export type MockCall = {
  name: string;
  arguments: Record<string, unknown>;
  request: IncomingMessage;
  response: ServerResponse;
  id: number;
};

export function mockTool(name: string, more: object = {}) {
  const inputSchema = { type: "object", properties: { text: { type: "string" } } };
  return { name, description: `Does ${name}`, inputSchema, ...more };
}

export const textResult = (text: string) => ({ content: [{ type: "text", text }] });

export function sendJson(response: ServerResponse, status: number, body: unknown, headers = {}) {
  response
    .writeHead(status, { "content-type": "application/json", ...headers })
    .end(JSON.stringify(body));
}

/** A listener on loopback that ends with the test file. A handler that throws fails the test. */
export async function listenOnLoopback(
  handle: (...exchange: Parameters<RequestListener>) => Promise<unknown>,
) {
  const violations: unknown[] = [];
  const server = createServer((request, response) =>
    handle(request, response).catch((error) => {
      violations.push(error);
      response.destroy();
    }),
  ).listen(0, "127.0.0.1");
  await once(server, "listening");
  const close = async () => server.close().closeAllConnections();
  cleanups.push(close);
  checks.push(() => {
    if (violations.length > 0) throw violations.splice(0)[0];
  });
  return { origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close };
}

export function demand(condition: unknown, what: string): asserts condition {
  if (!condition) throw new Error(`The stand-in expected ${what}`);
}

/** A Streamable HTTP server with sessions, which holds its client to the protocol. */
export async function startMcpServer(tools: unknown[] = [mockTool("note")]) {
  const streams = new Set<ServerResponse>();
  const mock = {
    tools,
    pageSize: 50,
    sessions: new Set<string>(),
    deadSessionStatus: 404,
    calls: [] as MockCall[],
    /** Each JSON-RPC method received, and `DELETE`. */
    methods: [] as string[],
    authorizations: [] as (string | undefined)[],
    streams,
    /** Returning true means that it has dealt with the request, or never will. */
    intercept: (_request: IncomingMessage, _response: ServerResponse, _method?: string): boolean =>
      false,
    /** Returning nothing leaves the response to it. */
    answer: (call: MockCall): unknown => textResult(`${call.name} ran`),
    announceChange() {
      const message = { jsonrpc: "2.0", method: "notifications/tools/list_changed" };
      for (const stream of streams) stream.write(`data: ${JSON.stringify(message)}\n\n`);
    },
  };

  const { origin, close } = await listenOnLoopback(async (request, response) => {
    const { id, method, params, jsonrpc } = JSON.parse((await text(request)) || "{}");
    const { headers } = request;
    mock.authorizations.push(headers.authorization);
    if (mock.intercept(request, response, method)) return;
    const reply = (result: unknown, more = {}) =>
      sendJson(response, 200, { jsonrpc, id, result }, more);
    if (request.method === "POST") {
      demand(jsonrpc === "2.0", "JSON-RPC");
      demand(
        /application\/json.*text\/event-stream/.test(headers.accept ?? ""),
        "both types accepted",
      );
    }
    if (method === "initialize") {
      demand(!headers["mcp-session-id"], "no session id with initialize");
      demand(Object.keys(params.capabilities).length === 0, "no client capability");
      const session = randomUUID();
      mock.sessions.add(session);
      mock.methods.push(method);
      const serverInfo = { name: "mock", version: "1" };
      const capabilities = { tools: { listChanged: true } };
      return reply(
        { protocolVersion: "2025-11-25", capabilities, serverInfo },
        { "mcp-session-id": session },
      );
    }
    demand(headers["mcp-protocol-version"] === "2025-11-25", "the agreed protocol version");
    const session = String(headers["mcp-session-id"]);
    if (!mock.sessions.has(session)) {
      const error = { code: -32000, message: "No valid session ID provided" };
      return sendJson(response, mock.deadSessionStatus, { jsonrpc: "2.0", error });
    }
    if (request.method === "GET") {
      response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
      streams.add(response.once("close", () => streams.delete(response)));
      return;
    }
    mock.methods.push(method ?? request.method);
    if (request.method === "DELETE") mock.sessions.delete(session);
    if (id === undefined) return response.writeHead(202).end();
    if (method === "ping") return reply({});
    if (method === "tools/list") {
      const start = Number(params?.cursor ?? 0);
      const end = start + mock.pageSize;
      return reply({
        tools: mock.tools.slice(start, end),
        ...(end < mock.tools.length && { nextCursor: String(end) }),
      });
    }
    demand(method === "tools/call", `a known method, not ${method}`);
    const call = { ...params, request, response, id };
    mock.calls.push(call);
    const result = await mock.answer(call);
    if (result) reply(result);
  });
  return Object.assign(mock, { origin, url: `${origin}/mcp`, close });
}

export type McpMock = Awaited<ReturnType<typeof startMcpServer>>;
