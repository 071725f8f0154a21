import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { expect } from "vitest";
import { checks, cleanups } from "./rove.ts";

export const EMBEDDING_KEY = "embedding-key-77";

/** Each model's number of dimensions. */
const MODELS = { small: 256, twin: 256, medium: 768, wide: 3072 };

/** Words that the stand-in takes to mean the same as another. */
const SYNONYMS = { vacation: "leave", holidays: "leave", sick: "ill", unwell: "ill" };

/** The sum of a fixed random direction for each word. Two models' directions have nothing in common. */
function createModel(name: string) {
  const directions = new Map<string, Int8Array>();
  return (text: string) => {
    const sum = new Float64Array(MODELS[name]);
    for (const word of new Set(text.toLowerCase().match(/\p{L}{4,}|ill/gu))) {
      const meaning = Object.hasOwn(SYNONYMS, word) ? SYNONYMS[word] : word;
      if (!directions.has(meaning)) {
        const hash = createHash("shake128", { outputLength: sum.length });
        directions.set(meaning, new Int8Array(hash.update(`${name} ${meaning}`).digest()));
      }
      const direction = directions.get(meaning);
      for (let index = 0; index < sum.length; index++) sum[index] += direction[index];
    }
    return [...sum].map((value) => value / 1024);
  };
}

/** OpenAI's and Ollama's embedding routes on loopback. A malformed request fails the test. */
export async function startEmbeddings() {
  const models = new Map(Object.keys(MODELS).map((name) => [name, createModel(name)]));
  const violations: string[] = [];
  const state = {
    /** Every text that it was sent. */
    texts: [] as string[],
    isDown: false,
    /** Answers wait for this. */
    gate: undefined as Promise<unknown> | undefined,
  };

  async function answer({ method, url, headers }, { model, input, ...rest }) {
    const isWellFormed =
      method === "POST" &&
      ["/v1/embeddings", "/api/embed"].includes(url) &&
      headers.authorization === `Bearer ${EMBEDDING_KEY}` &&
      Object.keys(rest).length === 0 &&
      input?.length > 0 &&
      input.every((text) => typeof text === "string" && text !== "");
    if (!isWellFormed) {
      violations.push(`${method} ${url}`);
      return [400, { error: "Malformed" }];
    }
    state.texts.push(...input);
    await state.gate;
    if (state.isDown) return [503, { error: { message: `No capacity for ${EMBEDDING_KEY}` } }];
    if (!models.has(model)) return [404, { error: { message: "model not found" } }];
    if (input.some((text) => text.includes("UNEMBEDDABLE"))) return [400, { error: "Bad input" }];
    const embeddings = input.map(models.get(model));
    if (url === "/api/embed") return [200, { embeddings }];
    // The protocol numbers its vectors, and promises no order.
    return [200, { data: embeddings.map((embedding, index) => ({ index, embedding })).reverse() }];
  }

  const server = createServer(async (request, response) => {
    // Saving a profile asks for its chat model's metadata.
    if (/^\/(v1\/models|api\/(show|ps)|props)/.test(request.url))
      return response.writeHead(404).end();
    const [status, body] = await answer(request, await json(request).catch(() => ({})));
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  cleanups.push(async () => server.close().closeAllConnections());
  checks.push(() => {
    Object.assign(state, { texts: [], isDown: false, gate: undefined });
    expect(violations.splice(0)).toEqual([]);
  });

  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const common = { model: "chat", apiKey: EMBEDDING_KEY };
  return Object.assign(state, {
    /** As `saveModel` takes them. */
    profiles: {
      openai: { ...common, name: "vectors", kind: "openai", baseUrl: `${origin}/v1` },
      ollama: { ...common, name: "local vectors", kind: "ollama", baseUrl: origin },
    } as const,
  });
}
