import type { Approval } from "../../core/approvals.ts";
import type { ConversationEvent } from "../../core/events.ts";
import type { ContextUse } from "../../core/usage.ts";

/** How a conversation stands, going by the events that this terminal has read. */
export class Progress {
  context: ContextUse | undefined;
  readonly #pending = new Map<string, Approval>();
  /** The turns that people began, and whether each still runs. All others are Rove's own errands. */
  readonly #turns = new Map<string, boolean>();

  /** Oldest first. */
  get pending(): Approval[] {
    return [...this.#pending.values()];
  }

  /** The first turn of a person's that has not ended. */
  get running(): string | undefined {
    return [...this.#turns].find(([, isRunning]) => isRunning)?.[0];
  }

  /** An errand runs beside the chat, so nothing of it may hold up the prompt or cut into a reply. */
  isErrand(turnId: string): boolean {
    return !this.#turns.has(turnId);
  }

  /** A call's id starts with its turn's. */
  isOfErrand({ callId }: Approval): boolean {
    return this.isErrand(callId.split(".")[0] ?? "");
  }

  see(event: ConversationEvent): void {
    const { type, turnId } = event;
    if (type === "message.added" || type === "turn.resumed") this.#turns.set(turnId, true);
    if (type === "summary.added") this.context = undefined;
    if (type === "approval.changed") this.note(event.approval);
    if (type !== "turn.finished" || this.isErrand(turnId)) return;
    this.#turns.set(turnId, false);
    this.context = event.context ?? this.context;
  }

  note(approval: Approval): void {
    if (approval.status === "pending") this.#pending.set(approval.id, approval);
    else this.#pending.delete(approval.id);
  }
}
