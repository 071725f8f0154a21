import { EventSourceParserStream } from "eventsource-parser/stream";
import type { ConversationEvent } from "../../core/events.ts";
import type { Server } from "../connect.ts";
import { CommandError } from "../errors.ts";
import type { Retrier } from "../retry.ts";

/** One conversation on the server, and how far this terminal has read it. */
export class Conversation {
  readonly #server: Server;
  readonly #retrier: Retrier;
  readonly #model: string | undefined;
  /** Undefined until the first message, so that an unused chat leaves nothing behind. */
  #id: string | undefined;
  #lastSeq = 0;

  constructor(server: Server, retrier: Retrier, model?: string) {
    this.#server = server;
    this.#retrier = retrier;
    this.#model = model;
  }

  /** Starts a turn and gives its id, or undefined if `signal` ended the attempts. */
  send(text: string, signal: AbortSignal): Promise<string | undefined> {
    const body = { text, requestId: crypto.randomUUID() };
    return this.#retrier.persist(async () => {
      this.#id ??= (
        await this.#server.call("createConversation", { body: { model: this.#model } })
      ).id;
      return (await this.#server.call("sendMessage", { params: this.#params, body })).turnId;
    }, signal);
  }

  /** Carries on after a failure or the step budget. It has no request id, so it is sent once. */
  async resume(): Promise<string> {
    return (await this.#server.call("resumeTurn", { params: this.#params })).turnId;
  }

  /** It names the turn, so that sending it again cannot stop the next one. */
  async cancel(turnId: string, signal: AbortSignal): Promise<void> {
    const request = (): Promise<unknown> =>
      this.#server.call("cancelTurn", { params: this.#params, body: { turnId } });
    await this.#retrier.persist(request, signal);
  }

  /** The events not yet read. Each stored one comes once, however often the connection breaks. */
  async *events(signal: AbortSignal): AsyncGenerator<ConversationEvent> {
    const messages = this.#retrier.follow(
      () => {
        const headers = { "last-event-id": String(this.#lastSeq) };
        return this.#server.open("listEvents", { params: this.#params, headers, signal });
      },
      (text) => text.pipeThrough(new EventSourceParserStream()),
      signal,
    );
    for await (const { data } of messages) {
      const event: ConversationEvent = JSON.parse(data);
      if ("seq" in event) this.#lastSeq = event.seq;
      yield event;
    }
  }

  get #params(): { id: string } {
    if (!this.#id) throw new CommandError("Send a message first.");
    return { id: this.#id };
  }
}
