import type { Approval } from "../../core/approvals.ts";
import type { ConversationEvent } from "../../core/events.ts";
import { describeReading } from "../../core/readings.ts";
import { excerpt } from "../../core/text.ts";
import { answered, Card, type Request } from "../terminal/card.ts";
import type { Screen, Span, Style } from "../terminal/screen.ts";
import {
  BEHIND_ANOTHER,
  comesBefore,
  howToResolve,
  howToRevoke,
  howToStopGuard,
  news,
  standing,
} from "../terminal/standing.ts";
import { clock, exactly, timeLeft } from "../terminal/time.ts";
import { Gutter, wrapped } from "../terminal/wrap.ts";
import { Reply } from "./reply.ts";
import { type Fresh, Streamed, unprinted } from "./streamed.ts";

type Event<Type> = Extract<ConversationEvent, { type: Type }>;
type Call = {
  request: Request;
  card: Card;
  output: Streamed;
  isShown: boolean;
  isFinished?: boolean;
  /** Its request was shown before it was put off, and is shown again when it runs. */
  isAsleep?: boolean;
  /** How it stands, if it needed an approval. */
  approval?: Approval;
  /** What was last said on why it waits. */
  waiting?: string;
};

/** Prints a conversation's events from top to bottom, as paragraphs and cards. */
export class Transcript {
  readonly #screen: Screen;
  readonly #origin: string;
  readonly #calls = new Map<string, Call>();
  #reply = new Streamed();
  #reasoning = "";
  /** Whether the reply under way has reasoning, and whether the note on it has been printed. */
  #fold: "due" | "shown" | undefined;
  /** What the cursor is in: a call's card, the reply, or neither. */
  #block: Call | Reply | undefined;

  /** `origin` is the server's, to which paths in replies and notices lead. */
  constructor(screen: Screen, origin: string) {
    this.#screen = screen;
    this.#origin = origin;
  }

  get isReplying(): boolean {
    return this.#reply.printed !== "";
  }

  show(event: ConversationEvent): void {
    switch (event.type) {
      case "text.reset":
        if (this.#fold === "due") this.#fold = undefined;
        this.#showReply(this.#reply.add(0, ""));
        break;
      case "reasoning.delta":
        this.#keepReasoning(this.#reasoning.slice(0, event.offset) + event.text);
        break;
      case "text.delta":
        if (!this.#reply.printed) this.#showFold();
        this.#showReply(this.#reply.add(event.offset, event.text));
        break;
      case "message.added":
        if (event.message.role === "assistant") this.#showAnswer(event.message);
        else this.showMessage(event.message.text);
        break;
      case "notice.added":
        this.#showNews(event);
        break;
      case "summary.added":
        this.#aside("Older messages were summarised for the model; the history keeps them.");
        break;
      case "approval.changed":
        this.#showApproval(event.approval);
        break;
      case "tool.sleeping":
        this.#showSleep(event);
        break;
      case "guard.changed":
        this.#showGuard(event);
        break;
      case "tool.started":
        if (!this.#isQuiet(event)) this.#showStart(event);
        break;
      case "tool.output":
        this.#showOutput(event);
        break;
      case "tool.finished":
      case "tool.resolved":
        if (event.type === "tool.finished" && this.#isQuiet(event)) this.#showRead(event);
        else this.#showResult(event);
        break;
      case "turn.finished":
        this.#enter(undefined);
        this.#reply = new Streamed();
        this.#fold = undefined;
        break;
    }
  }

  /** Shows a person's message. */
  showMessage(text: string): void {
    this.#enter(undefined);
    const { columns } = this.#screen;
    const gutter = new Gutter(
      { first: [["bold", "cyan"], "› "], next: "  ", wrapped: "  " },
      columns,
      "bold",
    );
    this.#screen.writeAll(gutter.add(`${wrapped(text, columns - 2)}\n`));
    this.#screen.line();
  }

  /** Unfolds the latest reasoning, behind a bar so that it cannot pass for an answer. */
  showReasoning(): void {
    const text = this.#reasoning.trim();
    if (!text) {
      this.#aside("The model has shown no reasoning in this conversation.");
      return;
    }
    const { columns } = this.#screen;
    const bar: Span = ["dim", "│ "];
    const gutter = new Gutter({ first: bar, next: bar, wrapped: bar }, columns, "dim");
    this.#screen.writeAll(gutter.add(`${wrapped(text, columns - 2)}\n`));
    this.#screen.line();
  }

  /** For when the chat moves to another conversation. */
  forget(): void {
    this.#enter(undefined);
    this.#calls.clear();
    this.#reply = new Streamed();
    this.#fold = undefined;
    this.#reasoning = "";
  }

  /** Shows the request whole, right above its question, and says how many rows that took. */
  showRequest(approval: Approval): number {
    const call = this.#call(approval.callId, approval);
    this.#enter(call);
    call.isShown = true;
    call.waiting = undefined;
    const { expiresAt } = approval;
    const label = `needs approval by ${clock(expiresAt)} (${timeLeft(expiresAt)})`;
    return call.card.open(approval, label, standing(approval));
  }

  /** Shows a request that somebody else has to answer. */
  showWaiting(approval: Approval, sentence: string): void {
    const call = this.#call(approval.callId, approval);
    if (!call.isShown) this.showRequest(approval);
    if (call.waiting === sentence) return;
    call.waiting = sentence;
    this.#enterCall(approval.callId, approval).card.note("yellow", sentence);
  }

  /** One of Rove's own sentences, inside the open card if there is one. */
  notice(style: Style, sentence: string): void {
    if (this.#block && "card" in this.#block) {
      this.#block.card.note(style, sentence);
    } else {
      // A rendered reply goes on below the sentence, in the code block or table that it was in.
      if (!this.#screen.isLive) this.#enter(undefined);
      this.#screen.write([style, wrapped(sentence, this.#screen.columns)], "\n\n");
    }
  }

  /** Finishes whatever is open, so that a prompt can follow. */
  end(): void {
    this.#enter(undefined);
  }

  /** One quiet sentence, outside any card. */
  #aside(sentence: string): void {
    this.#enter(undefined);
    this.notice("dim", excerpt(sentence, 500));
  }

  #showNews({ text, path }: Event<"notice.added">): void {
    this.#enter(undefined);
    this.#screen.write(["dim", wrapped(`• ${excerpt(text, 2000)}`, this.#screen.columns)], "\n");
    if (path) this.#screen.line("  ", ["dim", this.#origin + path]);
    this.#screen.line();
  }

  #showSleep(event: Event<"tool.sleeping">): void {
    this.#call(event.callId, event).isAsleep = true;
    this.#enter(undefined);
    this.notice("cyan", `It sleeps until ${exactly(event.runAt)}.\n${howToRevoke(event.callId)}`);
  }

  /** The change's own card tells of its making, and a notice of each ending. */
  #showGuard({ guard }: Event<"guard.changed">): void {
    if (guard.status !== "checking") return;
    this.#enter(undefined);
    this.notice("cyan", `${guard.standing}\n${howToStopGuard(guard)}`);
  }

  #keepReasoning(text: string): void {
    if (!text.trim()) return;
    this.#reasoning = text;
    this.#fold ??= "due";
  }

  #showFold(): void {
    if (this.#fold !== "due") return;
    this.#fold = "shown";
    this.#aside("▸ The model reasoned; /reasoning shows it.");
  }

  #showAnswer({ text, reasoning = "" }: Event<"message.added">["message"]): void {
    this.#keepReasoning(reasoning);
    // Reasoning that came late is noted after the text, not in the middle of it.
    if (!this.#reply.printed) this.#showFold();
    this.#endReply(text);
    this.#showFold();
    this.#fold = undefined;
  }

  /** A call that only reads gets a card only if a rule makes it ask. */
  #isQuiet({ tool, input, callId }: Event<"tool.started" | "tool.finished">): boolean {
    return describeReading(tool, input, "running") !== undefined && !this.#calls.has(callId);
  }

  #showRead({ tool, input, status, output }: Event<"tool.finished">): void {
    this.#endReply("");
    const reading = describeReading(tool, input, status);
    this.#aside(status === "succeeded" ? `${reading}.` : `${reading}: ${excerpt(output, 300)}`);
  }

  #showReply({ text, isRestart }: Fresh): void {
    if (isRestart) {
      this.#enter(undefined);
      this.notice("yellow", "The reply above was interrupted, and is discarded.");
    }
    // Models often open with blank lines, or send nothing else before a call.
    const fresh = this.#block instanceof Reply ? text : text.replace(/^\s*\n/, "");
    if (!fresh) return;
    const reply =
      this.#block instanceof Reply ? this.#block : new Reply(this.#screen, this.#origin);
    this.#enter(reply);
    reply.add(fresh);
  }

  #endReply(text: string): void {
    this.#showReply(this.#reply.finish(text));
    this.#reply = new Streamed();
    if (this.#block instanceof Reply) this.#enter(undefined);
  }

  #showApproval(approval: Approval): void {
    const { callId, digest, status } = approval;
    const call = this.#call(callId, approval);
    const before = call.approval;
    if (before && before.digest !== digest && call.isShown) {
      const editor = approval.editors.at(-1)?.name;
      const { card } = this.#enterCall(callId, call.request);
      card.close(["yellow", `✗ replaced by an edit from ${editor}`]);
      this.#enter(undefined);
      call.isShown = false;
    }
    // Kept in case the approval is settled before its question appears.
    call.request = approval;
    call.approval = approval;
    call.isAsleep = status === "approved" && (call.isAsleep || approval.asleepUntil !== undefined);
    if (call.isAsleep) return;
    // The call's result tells every ending but a yes, and a card that opens later tells the rest.
    if (status !== "approved" && !(status === "pending" && call.isShown)) return;
    const notes = call.isShown && before ? news(before, approval) : standing(approval);
    const isBehind = [...this.#calls].some(
      ([id, { isFinished }]) => !isFinished && comesBefore(id, callId),
    );
    if (status === "approved" && isBehind) notes.push(BEHIND_ANOTHER);
    for (const note of notes) this.#enterCall(callId, approval).card.note(...note);
  }

  #showStart(event: Event<"tool.started">): void {
    const { card, approval } = this.#enterCall(event.callId, event);
    if (!approval && !event.covered) card.note("dim", `Allowed by the rule "${event.rule}"`);
  }

  #showOutput({ callId, offset, text }: Event<"tool.output">): void {
    const call = this.#calls.get(callId);
    const fresh = call?.output.add(offset, text).text;
    if (call && fresh) this.#enterCall(callId, call.request).card.output(fresh);
  }

  #showResult(event: Event<"tool.finished" | "tool.resolved">): void {
    const call = this.#enterCall(event.callId, { input: {}, ...event });
    const { card, output } = call;
    const answer = event.type === "tool.resolved" ? event.answer : undefined;
    call.isFinished = true;
    if (event.type === "tool.resolved") card.note("yellow", "The outcome is now known.");
    // What a call that was put off says is for the model. A notice follows for people.
    if (event.status !== "deferred") card.output(unprinted(output.printed, event.output));
    if (event.status === "unknown" && !answer) card.note(...howToResolve(event.callId));
    if (answer) card.close(answered(answer.happened));
    else card.closeWith(event.status);
    this.#enter(undefined);
    // An unknown outcome may still be resolved.
    if (event.status !== "unknown") this.#calls.delete(event.callId);
  }

  #call(callId: string, request: Request): Call {
    const known = this.#calls.get(callId);
    if (known) return known;
    // A retried step may answer with calls alone, which voids its first attempt's text.
    this.#endReply("");
    const call = { request, card: new Card(this.#screen), output: new Streamed(), isShown: false };
    this.#calls.set(callId, call);
    return call;
  }

  /** Puts the cursor in the call's card, which it opens or takes up again if need be. */
  #enterCall(callId: string, request: Request): Call {
    const call = this.#call(callId, request);
    if (this.#block === call) return call;
    this.#enter(call);
    if (call.isShown) call.card.resume(call.request);
    else call.card.open(call.request);
    call.isShown = true;
    return call;
  }

  /** Every block ends with a blank line. */
  #enter(block: Call | Reply | undefined): void {
    if (this.#block === block) return;
    if (this.#block instanceof Reply) this.#block.end();
    if (this.#block) this.#screen.line();
    this.#block = block;
  }
}
