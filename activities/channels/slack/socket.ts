import { setTimeout as sleep } from "node:timers/promises";
import { SocketModeClient } from "@slack/socket-mode";
import { errorOutline } from "../../../core/errors.ts";
import { isJsonObject, parseJson } from "../../../core/json.ts";
import type { Receive } from "../../../core/slack.ts";
import { SOCKET_NOTE_SECONDS } from "../../../db/channels/slack.ts";
import type { Basics } from "../../services.ts";
import { clientOptions, faultOf, SILENT } from "./client.ts";

const HELLO_MS = 20_000;

type Envelope = { type: string; body: unknown; ack(): Promise<void> };

const KINDS: Record<string, Parameters<Receive>[0]> = { events_api: "event", interactive: "click" };

/**
 * Slack asks for a fresh socket every few hours, and drops a press that finds none open. Left to itself,
 * the client would hang up first or, reconnecting on its own, end the process when that fails.
 */
class RenewingClient extends SocketModeClient {
  #outdated: unknown;

  protected override async onWebSocketMessage(
    ...[data, isBinary, socket]: Parameters<SocketModeClient["onWebSocketMessage"]>
  ): Promise<void> {
    const message = parseJson(String(data));
    const { type, reason } = isJsonObject(message) ? message : {};
    if (type !== "disconnect" || (reason !== "warning" && reason !== "refresh_requested"))
      return super.onWebSocketMessage(data, isBinary, socket);
    // A warning is followed by the request itself.
    if (socket !== this.#outdated) this.emit("outdated");
    this.#outdated = socket;
  }
}

/** Holds a socket, and those that Slack asks for in its place. Gives the cause if one is lost. */
export async function holdSocket(
  { settings, log }: Pick<Basics, "settings" | "log">,
  appToken: string,
  { receive, noteUp }: { receive: Receive; noteUp(): void },
  signal: AbortSignal,
): Promise<string | undefined> {
  if (signal.aborted) return undefined;
  const client = new RenewingClient({
    ...{ appToken, logger: SILENT, autoReconnectEnabled: false },
    clientOptions: clientOptions(settings),
  });
  const ended = Promise.withResolvers<string | undefined>();
  let timer: NodeJS.Timeout | undefined;
  let isRenewing = false;

  function open(): void {
    clearTimeout(timer);
    timer = setTimeout(() => ended.resolve("Slack did not greet the new socket."), HELLO_MS);
    client.start().catch((error: unknown) => ended.resolve(faultOf(error).message));
  }
  client.on("outdated", () => {
    isRenewing = true;
    open();
  });
  client.on("connected", () => {
    isRenewing = false;
    clearTimeout(timer);
    noteUp();
    timer = setInterval(noteUp, SOCKET_NOTE_SECONDS * 1000);
  });
  client.on("disconnected", () =>
    ended.resolve(isRenewing ? undefined : "The socket closed, or stopped answering pings."),
  );
  client.on("slack_event", ({ type, body, ack }: Envelope) => {
    const kind = KINDS[type];
    (kind ? receive(kind, body) : Promise.resolve())
      .then(() => ack())
      .catch((error: unknown) =>
        log.warn({ error: errorOutline(error) }, "A Slack event was not acknowledged"),
      );
  });
  signal.addEventListener("abort", () => ended.resolve(undefined));
  open();

  const problem = await ended.promise;
  client.off("outdated").off("connected");
  clearTimeout(timer);
  await Promise.race([client.disconnect(), sleep(2000, undefined, { ref: false })]);
  return problem;
}
