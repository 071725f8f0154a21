import { EventSourceParserStream } from "eventsource-parser/stream";
import type { Output } from "../../core/api/client.ts";
import type { Conversation as Listed } from "../../core/conversations.ts";
import { Refusal } from "../../core/errors.ts";
import type { ConversationEvent } from "../../core/events.ts";
import type { Server } from "../connect.ts";
import { CommandError } from "../errors.ts";
import type { Retrier } from "../retry.ts";
import { lendWorkspace } from "../workspace/lend.ts";
import { attachWorkspace, type Workspace } from "../workspace/workspace.ts";
import type { Attachments, LocalFile } from "./attachments.ts";
import type { Chat } from "./chat.ts";
import { Progress } from "./progress.ts";

const UPLOAD_TIMEOUT_MS = 10 * 60_000;

/** A message that Rove has not confirmed. Its `files` are fixed from when it may have arrived. */
type Unsent = { text: string; requestId: string; files?: readonly LocalFile[] };

/** One conversation on the server, and how far this terminal has read it. */
export class Conversation implements Disposable {
  readonly progress = new Progress();
  readonly #workspace: Workspace | undefined;
  #lending: AbortController | undefined;
  readonly #server: Server;
  readonly #retrier: Retrier;
  readonly #attachments: Attachments;
  /** The ids of files that are on the server already. */
  #uploads = new WeakMap<LocalFile, string>();
  #model: string | undefined;
  /** Undefined until the first message, so that an unused chat leaves nothing behind. */
  #id: string | undefined;
  #unsent: Unsent | undefined;
  #lastSeq = 0;

  constructor({ server, retrier, attachments, workspace }: Chat, model: string | undefined) {
    this.#workspace = workspace;
    this.#server = server;
    this.#retrier = retrier;
    this.#attachments = attachments;
    this.#model = model;
  }

  get id(): string | undefined {
    return this.#id;
  }

  /** The profile that was picked in this chat. */
  get model(): string | undefined {
    return this.#model;
  }

  get hasUnsent(): boolean {
    return this.#unsent !== undefined;
  }

  /** The profile as it stands, since the web app can switch it too. */
  async currentModel(): Promise<string | undefined> {
    return this.#id ? ((await this.read()).model ?? undefined) : this.#model;
  }

  async read(): Promise<Output<"getConversation">> {
    return this.#server.call("getConversation", { params: this.#params });
  }

  /** Becomes an earlier conversation. Gives the events of its last turns; `events` goes on after them. */
  async reopen({ id, context }: Listed, limit: number): Promise<Output<"listTurns">> {
    this.#id = id;
    const turns = await this.#server.call("listTurns", { params: { id }, query: { limit } });
    for (const event of turns.items) this.progress.see(event);
    this.progress.context = context ?? undefined;
    this.#lastSeq = turns.lastSeq;
    await this.#lend(id);
    return turns;
  }

  async delete(): Promise<void> {
    await this.#server.call("deleteConversation", { params: this.#params });
  }

  async switchModel(model: string): Promise<void> {
    if (this.#id) await this.#server.call("switchModel", { params: this.#params, body: { model } });
    this.#model = model;
    this.progress.context = undefined;
  }

  /** Starts a turn with the waiting files. Gives its id, or undefined if `signal` ended the attempts. */
  send(text: string, signal: AbortSignal): Promise<string | undefined> {
    // An upload belongs to one message, and the last one may have taken them after all.
    if (this.#unsent?.files) this.#uploads = new WeakMap();
    this.#unsent = { text, requestId: crypto.randomUUID() };
    return this.retry(signal);
  }

  /** Sends the unconfirmed message again, as the same request, or else resumes the last turn. */
  retry(signal: AbortSignal): Promise<string | undefined> {
    const message = this.#unsent;
    if (!message) return this.resume();
    return this.#retrier.persist(() => this.#deliver(message, signal), signal);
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
      this.progress.see(event);
      yield event;
    }
  }

  /** Takes the workspace back. */
  [Symbol.dispose](): void {
    this.#lending?.abort();
  }

  /** Done before each message, because the server forgets the folder when the conversation expires. */
  async #lend(id: string): Promise<void> {
    if (!this.#workspace) return;
    await attachWorkspace(this.#server, id, this.#workspace);
    if (this.#lending) return;
    this.#lending = new AbortController();
    // Whatever turns this away turns the chat away too, which reports it.
    lendWorkspace(this.#server, id, this.#workspace, this.#lending.signal).catch(() => {
      this.#lending = undefined;
    });
  }

  /** Safe to repeat: it goes on from the first step that was not confirmed. */
  async #deliver(message: Unsent, signal: AbortSignal): Promise<string> {
    const server = this.#server;
    this.#id ??= (await server.call("createConversation", { body: { model: this.#model } })).id;
    const { text, requestId, files = this.#attachments.files } = message;
    const attachments: string[] = [];
    for (const file of files) attachments.push(await this.#upload(file, signal));
    await this.#lend(this.#id);
    message.files = files;
    try {
      const body = { text, requestId, attachments };
      const { turnId } = await server.call("sendMessage", { params: this.#params, body });
      this.#attachments.remove(files);
      this.#unsent = undefined;
      return turnId;
    } catch (error) {
      if (error instanceof Refusal && error.status < 500) message.files = undefined;
      throw error;
    }
  }

  async #upload(file: LocalFile, signal: AbortSignal): Promise<string> {
    const known = this.#uploads.get(file);
    if (known) return known;
    const { id } = await this.#server.call("uploadAttachment", {
      params: this.#params,
      query: { name: file.name },
      file: new Blob([file.bytes]),
      signal: AbortSignal.any([signal, AbortSignal.timeout(UPLOAD_TIMEOUT_MS)]),
    });
    this.#uploads.set(file, id);
    return id;
  }

  get #params(): { id: string } {
    if (!this.#id) throw new CommandError("Send a message first.");
    return { id: this.#id };
  }
}
