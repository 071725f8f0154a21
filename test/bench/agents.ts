/** Three ways to the same scripted model, timed alike: from the client's request to what the client sees. */
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { execa } from "execa";
import { expect } from "vitest";
import { createClient } from "../../core/api/client.ts";
import { followSetupLink, launch, SERVE, temporaryFolder } from "../serve/embedded-rove.ts";
import type { ModelServer } from "../support/model-server.ts";
import { cleanups, createDatabase, freePort } from "../support/rove.ts";

export type Talk = {
  /** Resolves at the turn's end, with the time to its first token. */
  turn(text: string): Promise<number>;
  /** Has the model ask for a command, and gives the time from the approval to the tool's start. */
  approval?(): Promise<number>;
  close?(): Promise<void>;
};

export const ACT = "Act";

/** Reads a response to its end, and gives the time until `mark` had come. */
async function timeTo(mark: string, url: string, body: object) {
  const start = performance.now();
  const response = await fetch(url, { method: "POST", body: JSON.stringify(body) });
  expect(response.status).toBe(200);
  let [seen, time] = ["", undefined];
  for await (const piece of response.body.pipeThrough(new TextDecoderStream())) {
    if (time !== undefined) continue;
    seen += piece;
    if (seen.includes(mark)) time = performance.now() - start;
  }
  return time;
}

export function direct({ baseUrl, model }: ModelServer) {
  return async (): Promise<Talk> => ({
    turn: (content) =>
      timeTo("token", `${baseUrl}/chat/completions`, {
        model,
        stream: true,
        messages: [{ role: "user", content }],
      }),
  });
}

export async function startLangGraph({ baseUrl }: ModelServer) {
  const cwd = join(import.meta.dirname, "langgraph");
  if (!existsSync(join(cwd, "node_modules"))) await execa("npm", ["ci"], { cwd });
  const PORT = String(await freePort());
  const env = { PORT, DATABASE_URL: await createDatabase(), MODEL_URL: baseUrl };
  const peer = execa(process.execPath, ["server.js"], {
    cwd,
    env,
    extendEnv: false,
    stderr: "inherit",
    reject: false,
  });
  cleanups.push(async () => peer.kill());
  await once(peer.stdout, "data");
  const url = `http://127.0.0.1:${PORT}`;
  return async (): Promise<Talk> => {
    const thread = randomUUID();
    return {
      turn: (text) => timeTo("token", url, { thread, text }),
      async approval() {
        await timeTo("", url, { thread, text: ACT });
        await new Promise((resolve) => setTimeout(resolve, THINKING_MS));
        return timeTo("tool.started", url, { thread });
      },
    };
  };
}

/** Nobody approves in the instant that they are asked. */
const THINKING_MS = 300;

/** As its users start it, on its own Postgres and Temporal. */
export async function startEmbeddedRove({ baseUrl, model }: ModelServer) {
  const env = {
    ...{ PORT: String(await freePort()), ROVE_DATA_DIR: await temporaryFolder() },
    ...{ OPENAI_BASE_URL: baseUrl, OPENAI_MODEL: model, ROVE_APPROVAL_SECONDS: "86400" },
    // One person stands for a whole company here.
    ...{ ROVE_RATE_LIMIT: "0", ROVE_STREAM_LIMIT: "0" },
  };
  const server = launch(SERVE, env);
  const link = await server.setupLink();
  const { token } = await (await followSetupLink(link)).call("createToken", {
    body: { name: "Bench" },
  });
  const api = createClient(link.origin, { authorization: `Bearer ${token}` });

  async function talk(): Promise<Talk> {
    const params = { id: (await api.call("createConversation", { body: {} })).id };
    const { body } = await api.open("listEvents", { params });
    const events = body
      .pipeThrough(new TextDecoderStream())
      .pipeThrough(new EventSourceParserStream())
      .getReader();
    async function next(type: string) {
      for (;;) {
        const event = JSON.parse((await events.read()).value.data);
        if (event.type === "turn.finished")
          expect(event).toMatchObject({ type, reason: "answered" });
        if (event.type === type) return event;
      }
    }
    async function timeUntil(type: string, request: () => Promise<unknown>) {
      const start = performance.now();
      const [time] = await Promise.all([
        next(type).then(() => performance.now() - start),
        request(),
      ]);
      await next("turn.finished");
      return time;
    }
    const send = (text: string) => api.call("sendMessage", { params, body: { text } });
    return {
      turn: (text) => timeUntil("text.delta", () => send(text)),
      async approval() {
        await send(ACT);
        const { id, digest } = (await next("approval.changed")).approval;
        await new Promise((resolve) => setTimeout(resolve, THINKING_MS));
        return timeUntil("tool.started", () =>
          api.call("decide", { params: { id }, body: { decision: "approve", digest } }),
        );
      },
      close: () => events.cancel(),
    };
  }
  return { api, env, server, talk };
}
