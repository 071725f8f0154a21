import { basename } from "node:path";
import { plural } from "../../core/text.ts";
import { type ContextUse, describeContext } from "../../core/usage.ts";
import { clipped, widthOf } from "../terminal/lines.ts";
import type { Line, Span } from "../terminal/screen.ts";
import type { Chat } from "./chat.ts";
import type { Conversation } from "./conversation.ts";

const NEARLY_FULL = 0.8;

/** The line under the prompt. A narrow terminal loses the exact count first, then the folder. */
export function statusLine(chat: Chat, { model, progress }: Conversation, columns: number): Line {
  const { context, pending } = progress;
  const isFull = context?.windowTokens && context.usedTokens / context.windowTokens >= NEARLY_FULL;
  const { length: files } = chat.attachments.files;
  const lineOf = (use: string | undefined, folder?: string): Line => {
    const parts: (Span | false | undefined)[] = [
      pending.length > 0 && ["yellow", `${plural(pending.length, "request")} waiting`],
      ["dim", model ?? "no model"],
      use && [isFull ? "yellow" : "dim", use],
      files > 0 && ["cyan", `${plural(files, "file")} attached`],
      folder && ["dim", folder],
    ];
    return parts.flatMap((part): Line => (part ? [["dim", " · "], part] : [])).slice(1);
  };
  const folder = chat.workspace && basename(chat.workspace.root);
  const brief = context && briefly(context);
  const wordings = [
    lineOf(context?.windowTokens ? describeContext(context) : brief, folder),
    lineOf(brief, folder),
  ];
  return clipped(wordings.find((line) => widthOf(...line) <= columns) ?? lineOf(brief), columns);
}

function briefly({ usedTokens, windowTokens }: ContextUse): string {
  if (windowTokens === null) return `${plural(usedTokens, "token")} of context`;
  return `${Math.round((100 * usedTokens) / windowTokens)}% of context`;
}
