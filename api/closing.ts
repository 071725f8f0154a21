import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type { FastifyInstance } from "fastify";
import type { Services } from "./services.ts";

/** A process with a worker has spent its time for draining before its API closes. */
const AFTER_DRAIN_SECONDS = 2;

/** Has `app.close()` wait for the requests in flight. It comes after the hook that ends streams. */
export function finishRequestsOnClose(app: FastifyInstance, { settings, leaving }: Services): void {
  const open = new Set<ServerResponse>();
  const bell = new EventTarget();

  app.server.prependListener("request", (_request, response) => {
    // A connection that is closed while idle can take a request down with it.
    if (leaving.aborted) response.setHeader("connection", "close");
    open.add(response);
    response.once("close", () => {
      open.delete(response);
      if (open.size === 0) bell.dispatchEvent(new Event("quiet"));
    });
  });

  app.addHook("preClose", async () => {
    app.server.close();
    const seconds =
      settings.ROVE_ROLE === "api" ? settings.ROVE_DRAIN_SECONDS : AFTER_DRAIN_SECONDS;
    if (open.size > 0)
      await Promise.race([once(bell, "quiet"), sleep(seconds * 1000, undefined, { ref: false })]);
  });
}
