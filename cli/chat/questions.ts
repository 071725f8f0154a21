import type { Decision } from "../../core/api/approvals.ts";
import type { Approval } from "../../core/approvals.ts";
import { Refusal } from "../../core/errors.ts";
import type { ConversationEvent } from "../../core/events.ts";
import type { Keyboard } from "../terminal/keyboard.ts";
import { ANSWER_HELP, PROMPT, parseAnswer, tooTall } from "../terminal/question.ts";
import type { Span } from "../terminal/screen.ts";
import { shortDigest, whyNotAsked } from "../terminal/standing.ts";
import type { Chat } from "./chat.ts";

/** A question is about one digest for good. `approval` follows only the votes and rules. */
type Question = { approval: Approval; withdrawal: AbortController };

/**
 * Stands between a turn's events and the transcript, and asks about pending approvals one at a
 * time. While a question is open it holds events back, so that nothing comes between a request and
 * its question.
 */
export class Questions {
  readonly #chat: Chat;
  readonly #leave: (error?: unknown) => void;
  /** The questions that were put, or are yet to be, by their approval's id. */
  readonly #questions = new Map<string, Question>();
  #held: (() => void)[] | undefined;
  #asking: Promise<void> = Promise.resolve();

  /** `leave` is called when the person presses Ctrl+D, or with an error that ends the chat. */
  constructor(chat: Chat, leave: (error?: unknown) => void) {
    this.#chat = chat;
    this.#leave = leave;
  }

  show(event: ConversationEvent): void {
    this.#whenFree(() => this.#chat.transcript.show(event));
    if (event.type === "approval.changed") this.follow(event.approval);
  }

  /** Takes back every question, deciding nothing. Resolves once held events are shown. */
  withdraw(): Promise<void> {
    for (const question of this.#questions.values()) question.withdrawal.abort();
    return this.#asking;
  }

  #whenFree(print: () => void): void {
    if (this.#held) this.#held.push(print);
    else print();
  }

  /** Asks, withdraws or asks afresh, so that a question is open only while a yes to it would count. */
  follow(approval: Approval): void {
    const { keyboard, person, transcript } = this.#chat;
    const { id, digest, status } = approval;
    const obstacle = whyNotAsked(person, approval);
    const asked = this.#questions.get(id);
    if (asked?.approval.digest === digest && status === "pending" && !obstacle) {
      asked.approval = approval;
      return;
    }
    asked?.withdrawal.abort();
    this.#questions.delete(id);
    if (status !== "pending") return;
    if (obstacle || !keyboard) {
      const flag = approval.editors.length > 0 ? ` --digest ${shortDigest(approval)}` : "";
      const advice = obstacle ?? `Decide on the web, or with \`rove approve ${id}${flag}\`.`;
      this.#whenFree(() => transcript.showWaiting(approval, `Waiting for approval. ${advice}`));
      return;
    }
    const question = { approval, withdrawal: new AbortController() };
    this.#questions.set(id, question);
    this.#asking = this.#asking.then(() => this.#settle(question, keyboard)).catch(this.#leave);
  }

  async #settle(question: Question, keyboard: Keyboard): Promise<void> {
    const { signal } = question.withdrawal;
    const { transcript, screen } = this.#chat;
    const introduce = (): Span[] => {
      if (this.#held) return PROMPT;
      this.#held = [];
      const rows = transcript.showRequest(question.approval);
      if (rows >= screen.rows) transcript.notice(...tooTall(rows));
      return PROMPT;
    };
    try {
      while (!signal.aborted) {
        const line = await keyboard.ask(introduce, signal);
        if (signal.aborted) return;
        if (line === undefined) return this.#leave();
        const answer = parseAnswer(line);
        if (!answer) transcript.notice(...ANSWER_HELP);
        else if (await this.#decide(question.approval, answer, signal)) return;
      }
    } finally {
      for (const print of this.#held ?? []) print();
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
      // Safe to repeat: a person has one vote, and it is bound to the digest.
      await retrier.persist(() => server.call("decide", input), signal);
      return true;
    } catch (error) {
      if (!(error instanceof Refusal) || error.status === 401) throw error;
      transcript.notice("yellow", error.message);
      // A freeze passes. Whatever else is in the way comes as an event, and withdraws the question.
      return error.status === 403;
    }
  }
}
