import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import {
  ErrorCode,
  McpError,
  ToolListChangedNotificationSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import type { JsonObject } from "../../core/json.ts";
import manifest from "../../package.json" with { type: "json" };
import { until } from "../until.ts";
import { deadline, Failure } from "./failure.ts";

/** One request, as its wire sees it. */
export type Exchange = {
  /** Fires once nothing waits for the answer any more. */
  over: AbortSignal;
  lastEventId?: string;
  fail(failure: Failure): void;
};

/** A transport, with what Rove must know of it and the SDK does not tell. */
export type Wire = {
  transport: Transport;
  carry<T>(exchange: Exchange, send: () => Promise<T>): Promise<T>;
  end(): Promise<void>;
  whyEnded?(): string | undefined;
  stderr?(): string;
};

export type Session = {
  /** Resolves after the handshake. */
  ready: Promise<void>;
  /** The digests of the usable tools that the server last listed in this very session. */
  listed?: Set<string>;
  offersTools(): boolean;
  stderr(): string;
  /** Gives the result as it came. Throws a `Failure`, or the signal's reason. */
  request(
    method: "tools/list" | "tools/call",
    params: JsonObject,
    options: { signal: AbortSignal; onProgress?(message: string | undefined): void },
  ): Promise<Record<string, unknown>>;
  end(): Promise<void>;
};

/** Rove's own deadlines come first, so that the SDK's timeout is never taken for the server's answer. */
const NEVER_MS = 2 ** 31 - 1;
const AnyResult = z.looseObject({});

export function openSession(
  wire: Wire,
  handshakeSeconds: number,
  on: { toolsChanged(): void; closed(): void },
): Session {
  const client = new Client({ name: "rove", version: manifest.version }, { capabilities: {} });
  let isClosed = false;
  client.onclose = () => {
    isClosed = true;
    on.closed();
  };
  client.setNotificationHandler(ToolListChangedNotificationSchema, () => {
    session.listed = undefined;
    on.toolsChanged();
  });
  const whyClosed = (): string => wire.whyEnded?.() ?? "Rove closed the connection.";

  function failureOf(error: unknown): Failure {
    if (error instanceof Failure) return error;
    if (!(error instanceof McpError))
      return new Failure("lost", "Its answer was cut off, or was not MCP.");
    if (isClosed && error.code === ErrorCode.ConnectionClosed)
      return new Failure("lost", whyClosed());
    // A proxy says these when it has lost sight of the server behind it.
    const isLost =
      error.code === ErrorCode.RequestTimeout || error.message.endsWith(": Connection closed");
    return new Failure(isLost ? "lost" : "answered", `It answered with ${error.message}`);
  }

  async function shakeHands(): Promise<void> {
    using limit = deadline(handshakeSeconds);
    try {
      await until(limit.signal, client.connect(wire.transport, { timeout: NEVER_MS }));
    } catch (error) {
      if (error instanceof Error && error.message.includes("protocol version is not supported"))
        throw new Failure("not-sent", `${error.message}.`);
      throw failureOf(error);
    }
  }

  const session: Session = {
    ready: shakeHands(),
    offersTools: () => client.getServerCapabilities()?.tools !== undefined,
    stderr: () => wire.stderr?.() ?? "",
    end: () => wire.end(),

    async request(method, params, { signal, onProgress }) {
      signal.throwIfAborted();
      if (isClosed) throw new Failure("session-ended", whyClosed());
      const [cancel, failed, over] = [
        new AbortController(),
        new AbortController(),
        new AbortController(),
      ];
      const exchange: Exchange = { over: over.signal, fail: (failure) => failed.abort(failure) };
      const stop = AbortSignal.any([signal, failed.signal]);
      const send = (): Promise<Record<string, unknown>> =>
        client.request({ method, params }, AnyResult, {
          signal: cancel.signal,
          timeout: NEVER_MS,
          onprogress: onProgress && (({ message }) => onProgress(message)),
          onresumptiontoken(id) {
            exchange.lastEventId = id;
          },
        });
      try {
        return await until(stop, wire.carry(exchange, send));
      } catch (error) {
        if (!stop.aborted) throw failureOf(error);
        cancel.abort("Rove stopped waiting");
        throw stop.reason;
      } finally {
        over.abort();
      }
    },
  };
  return session;
}
