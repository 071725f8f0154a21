import { once } from "node:events";
import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";
import { setImmediate as tick } from "node:timers/promises";
import { expect } from "vitest";
import { callModel } from "../../../activities/models/index.ts";
import { startModelServer } from "../../support/model-server.ts";
import { checks, cleanups } from "../../support/rove.ts";

export const KEY = "the-real-key";
export const HI = { role: "user", text: "Hi" };
export const SHELL = {
  name: "shell",
  description: "Runs a command.",
  inputSchema: { type: "object", properties: { command: { type: "string" } } },
};

/** Calls the real adapter, and gathers what it streamed. */
export async function askModel(model, request = {}) {
  const said = { text: "", reasoning: "" };
  const reply = await callModel(
    { name: "main", model: "scripted", apiKey: KEY, ...model },
    {
      instructions: "Be brief.",
      history: [HI],
      tools: [],
      idleMs: 60_000,
      signal: new AbortController().signal,
      onText: (part, piece) => {
        said[part] += piece;
      },
      ...request,
    },
  );
  return { ...reply, ...said };
}

/** A stand-in that may see no malformed request, and the means to ask it. */
export async function startProvider(kind, metadata = {}) {
  const server = await startModelServer({ kind, metadata, apiKey: KEY });
  cleanups.push(server.close);
  checks.push(() => {
    const { violations } = server;
    server.reset();
    expect(violations).toEqual([]);
  });
  const model = { name: "main", kind, baseUrl: server.baseUrl, model: server.model, apiKey: KEY };
  return {
    server,
    model,
    ask: (changes = {}, request = {}) => askModel({ ...model, ...changes }, request),
    sent: (position = -1) => JSON.parse(server.bodies.at(position)),
  };
}

/** A reply as the history holds it, once its calls have run. */
export function asEntry({ text, calls, opaque }) {
  const past = calls.map(({ tool, arguments: given }) => ({
    id: crypto.randomUUID(),
    tool,
    input: JSON.parse(given || "{}") ?? {},
    result: "Done.",
    succeeded: true,
  }));
  return { role: "assistant", text, calls: past, opaque };
}

export function faultOf(asked: Promise<unknown>) {
  return asked.then(
    () => expect.unreachable("The request succeeded."),
    (error) => error,
  );
}

export function sse(...messages: object[]): string {
  return messages.map((message) => `data: ${JSON.stringify(message)}\n\n`).join("");
}

/** Serves these bytes as they are, cut at the given sizes. After them it ends, hangs or resets the connection. */
export async function serveRaw(
  body: string | object,
  { cuts = [1 << 24], type = "text/event-stream", status = 200, after = "end" } = {},
) {
  const bytes = Buffer.from(typeof body === "string" ? body : JSON.stringify(body));
  const received = [];
  const raw = createServer(async (request, response) => {
    const { url, headers } = request;
    received.push({ url, headers, body: await readText(request), closed: once(response, "close") });
    response.writeHead(status, { "content-type": type });
    for (let at = 0, turn = 0; at < bytes.length; turn++) {
      const end = at + cuts[turn % cuts.length];
      response.write(bytes.subarray(at, end));
      at = end;
      await tick();
    }
    if (after === "end") response.end();
    if (after === "reset") response.socket.end();
  }).listen(0, "127.0.0.1");
  await once(raw, "listening");
  cleanups.push(async () => raw.close().closeAllConnections());
  return { baseUrl: `http://127.0.0.1:${raw.address().port}`, received };
}
