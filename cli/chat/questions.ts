import type { Decision } from "../../core/api/approvals.ts";
import { type Approval, whyNotDecider } from "../../core/approvals.ts";
import { Refusal } from "../../core/errors.ts";
import type { ConversationEvent } from "../../core/events.ts";
import type { Keyboard } from "../terminal/keyboard.ts";
import type { Span } from "../terminal/screen.ts";
import type { Chat } from "./chat.ts";

const PROMPT: Span[] = [
  [["bold", "yellow"], "Approve?"],
  ["dim", " y / n [reason] "],
  ["yellow", "› "],
];

/** Reads `y`, `yes`, `n`, `no` or `no REASON`. Anything else, `yes but…` included, decides nothing. */
export function parseAnswer(line: string): Omit<Decision, "digest"> | undefined {
  const text = line.trim();
  if (/^y(es)?$/i.test(text)) return { decision: "approve" };
  const refusal = /^no?(?:[\s,.:;]+(.*))?$/is.exec(text);
  return refusal ? { decision: "deny", reason: refusal[1] || undefined } : undefined;
}

/**
 * Stands between a turn's events and the transcript, and asks about pending approvals one at a
 * time. While a question is open it holds events back, so that nothing comes between a request and
 * its question.
 */
export class Questions {
  readonly #chat: Chat;
  readonly #leave: (error?: unknown) => void;
  /** Approvals still to be answered, each with the means to withdraw its question. */
  readonly #pending = new Map<string, AbortController>();
  #held: ConversationEvent[] | undefined;
  #asking: Promise<void> = Promise.resolve();

  /** `leave` is called when the person presses Ctrl+D, or with an error that ends the chat. */
  constructor(chat: Chat, leave: (error?: unknown) => void) {
    this.#chat = chat;
    this.#leave = leave;
  }

  show(event: ConversationEvent): void {
    if (this.#held) this.#held.push(event);
    else this.#chat.transcript.show(event);
    if (event.type !== "approval.changed") return;
    const { approval } = event;
    if (approval.status !== "pending") this.#pending.get(approval.id)?.abort();
    else if (!this.#pending.has(approval.id)) this.#enqueue(approval);
  }

  /** Takes back every question, deciding nothing. Resolves once held events are shown. */
  withdraw(): Promise<void> {
    for (const question of this.#pending.values()) question.abort();
    return this.#asking;
  }

  #enqueue(approval: Approval): void {
    const { keyboard, person, transcript } = this.#chat;
    const obstacle = whyNotDecider(person, approval);
    if (obstacle || !keyboard) {
      const advice = obstacle ?? `Decide on the web, or with \`rove approve ${approval.id}\`.`;
      transcript.showWaiting(approval, `Waiting for approval. ${advice}`);
      return;
    }
    const question = new AbortController();
    this.#pending.set(approval.id, question);
    this.#asking = this.#asking
      .then(() => this.#settle(approval, keyboard, question.signal))
      .catch(this.#leave);
  }

  async #settle(approval: Approval, keyboard: Keyboard, signal: AbortSignal): Promise<void> {
    const { transcript, screen } = this.#chat;
    const introduce = (): Span[] => {
      if (this.#held) return PROMPT;
      this.#held = [];
      const rows = transcript.showRequest(approval);
      if (rows >= screen.rows) {
        const sentence = `This request is ${rows} rows tall. Scroll up and read all of it first.`;
        transcript.notice(["bold", "yellow"], sentence);
      }
      return PROMPT;
    };
    try {
      while (!signal.aborted) {
        const line = await keyboard.ask(introduce, signal);
        if (signal.aborted) return;
        if (line === undefined) return this.#leave();
        const answer = parseAnswer(line);
        if (!answer) transcript.notice("dim", "Type y to run it or n to refuse, then Enter.");
        else if (await this.#decide(approval, answer, signal)) return;
      }
    } finally {
      for (const event of this.#held ?? []) transcript.show(event);
      this.#held = undefined;
    }
  }

  /** False if the answer has to be given again. */
  async #decide(
    { id, digest }: Approval,
    answer: Omit<Decision, "digest">,
    signal: AbortSignal,
  ): Promise<boolean> {
    const { server, retrier, transcript } = this.#chat;
    const input = { params: { id }, body: { ...answer, digest } };
    try {
      // Safe to repeat: only the first decision on an approval counts.
      await retrier.persist(() => server.call("decide", input), signal);
      return true;
    } catch (error) {
      if (!(error instanceof Refusal) || error.status === 401) throw error;
      transcript.notice("yellow", error.message);
      return error.status === 403 || error.status === 409;
    }
  }
}
