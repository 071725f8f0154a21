import type { FastifyInstance, FastifyRequest } from "fastify";
import { isJsonObject } from "../core/json.ts";
import type { Services } from "./services.ts";

/** Reports each request as its connection is done with it, so streams and abandoned ones count too. */
export function watchRequests(app: FastifyInstance, { operations }: Services): void {
  const turns = new WeakMap<FastifyRequest, string>();
  app.addHook("onRequest", (request, reply, done) => {
    const started = performance.now();
    reply.raw.once("close", () =>
      operations.noteRequest({
        method: request.method,
        route: request.routeOptions.url ?? "unknown",
        // The number that proxies use for a client that left before the answer.
        status: reply.raw.headersSent ? reply.raw.statusCode : 499,
        ms: Math.round(performance.now() - started),
        personId: request.caller?.id,
        turnId: turns.get(request),
      }),
    );
    done();
  });
  app.addHook("preSerialization", (request, _reply, answer, done) => {
    const turnId = request.method !== "GET" && isJsonObject(answer) && answer.turnId;
    if (typeof turnId === "string") turns.set(request, turnId);
    done(null, answer);
  });
}
