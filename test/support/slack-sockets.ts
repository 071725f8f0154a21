import { randomUUID } from "node:crypto";
import type { Server } from "node:http";
import { type WebSocket, WebSocketServer } from "ws";

type Envelope = { type: string; payload: unknown; attempt: number; acknowledge(): void };

/** Socket Mode's side of the stand-in. */
export function serveSockets(server: Server, appId: string, violations: string[]) {
  const tickets = new Set<string>();
  const deaf = new WeakSet<WebSocket>();
  const pending = new Map<string, Envelope>();
  const sent = new Set<string>();
  let opened = 0;
  const sockets = new WebSocketServer({
    server,
    autoPong: false,
    verifyClient: ({ req }: { req: { url?: string } }) => tickets.delete(req.url ?? ""),
  });
  const live = () =>
    [...sockets.clients].filter((each) => each.readyState === each.OPEN && !deaf.has(each));
  const pings = setInterval(() => {
    for (const socket of live()) socket.ping("Ping from the stand-in");
  }, 1000).unref();

  sockets.on("connection", (socket) => {
    opened += 1;
    if (sockets.clients.size > 10) violations.push("More than ten sockets are open");
    socket.on("error", () => socket.terminate());
    socket.on("ping", (data) => deaf.has(socket) || socket.pong(data));
    socket.on("message", (data) => {
      if (deaf.has(socket)) return;
      const id = JSON.parse(String(data)).envelope_id;
      if (!sent.has(id)) violations.push(`A socket acknowledged no envelope: ${data}`);
      pending.get(id)?.acknowledge();
      pending.delete(id);
    });
    socket.send(
      JSON.stringify({
        type: "hello",
        num_connections: sockets.clients.size,
        connection_info: { app_id: appId },
      }),
    );
    redeliver();
  });

  function transmit(id: string, { type, payload, attempt }: Envelope) {
    const retry = type === "events_api" && {
      retry_attempt: attempt,
      retry_reason: attempt ? "timeout" : "",
    };
    const choices = live();
    choices[sent.size % choices.length]?.send(
      JSON.stringify({ envelope_id: id, type, payload, accepts_response_payload: false, ...retry }),
    );
    sent.add(id);
  }

  /** Slack sends events again, in new envelopes, but never a click. */
  function redeliver() {
    for (const [id, envelope] of [...pending]) {
      if (envelope.type !== "events_api") continue;
      const again = { ...envelope, attempt: envelope.attempt + 1 };
      const next = randomUUID();
      pending.delete(id);
      pending.set(next, again);
      transmit(next, again);
    }
  }

  return {
    /** An address that works once. */
    ticket() {
      const path = `/link/?ticket=${randomUUID()}`;
      tickets.add(path);
      return path;
    },
    /** Resolves to 200 once acknowledged, or to 0 after `patienceMs`. An event is still kept for redelivery. */
    send(type: string, payload: unknown, attempt: number, patienceMs: number) {
      return new Promise<number>((resolve) => {
        const id = randomUUID();
        const envelope = { type, payload, attempt, acknowledge: () => resolve(200) };
        setTimeout(resolve, patienceMs, 0).unref();
        pending.set(id, envelope);
        transmit(id, envelope);
      });
    },
    forget: () => pending.clear(),
    close() {
      clearInterval(pings);
      for (const socket of sockets.clients) socket.terminate();
      sockets.close();
    },
    controls: {
      /** Those that are open and not deaf. */
      get open() {
        return live().length;
      },
      /** All that were ever made. */
      get opened() {
        return opened;
      },
      get unacknowledged() {
        return pending.size;
      },
      /** The open sockets stay open, but answer no pings and send nothing. New ones work. */
      goDeaf() {
        for (const socket of sockets.clients) deaf.add(socket);
      },
      /** Warns, then asks for new connections. Gives the way to close the old ones. */
      refresh() {
        const old = live();
        for (const socket of old)
          for (const reason of ["warning", "refresh_requested"])
            socket.send(JSON.stringify({ type: "disconnect", reason }));
        return () => {
          for (const socket of old) socket.close();
        };
      },
      /** Cuts every socket without a word. */
      cut() {
        for (const socket of sockets.clients) socket.terminate();
      },
      /** Sends unacknowledged events again. A new connection does so too. */
      redeliver,
    },
  };
}
