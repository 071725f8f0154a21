import { KEPT_LENGTH } from "../../core/bounded-text.ts";
import { UNKNOWN_OUTCOME } from "../../core/calls.ts";
import type { Entry, Image, PastCall } from "../../core/history.ts";
import { mapStrings } from "../../core/json.ts";
import { head, joinLines, markUntrusted, plural, tail } from "../../core/text.ts";
import { pageLengthFor } from "../../core/workspace.ts";
import type { Message, Past, Stored, StoredAttachment, StoredCall } from "../../db/history.ts";

export type View = {
  /** How much of each result or attached file the model is given at once, in characters. */
  excerptLength: number;
  /** The images that it is shown, by attachment. */
  images: Map<string, Image>;
  /** The whole of each long page of a file, by its handle. */
  pages: Map<string, string>;
  provider: string;
  isTrusted(tool: string): boolean;
  /** Masks secrets, since one may have been saved after the text that holds it. */
  mask(text: string): string;
};

export function ends(text: string, length: number): string {
  return text.length <= length
    ? text
    : `${head(text, Math.floor(length / 2))}\n[…]\n${tail(text, Math.floor(length / 2))}`;
}

/** `text` may itself be only the two ends of what is stored. */
function excerptOf(
  text: string,
  stored: Stored | null,
  { excerptLength }: View,
  mark = (shown: string): string => shown,
): string {
  const kept = ends(text, excerptLength);
  const shown = mark(kept);
  if (!stored || (kept === text && stored.length <= 2 * KEPT_LENGTH)) return shown;
  return `${shown}\n[These are the two ends of ${plural(stored.length, "character")}. Page or search all of it with read_output, id "${stored.handle}".]`;
}

/** Rove's own advice on an unknown outcome stays outside the mark, since the model is to follow it. */
function markOutput(output: string): string {
  const advice = output.endsWith(UNKNOWN_OUTCOME.output) ? UNKNOWN_OUTCOME.output : "";
  const foreign = output.slice(0, output.length - advice.length);
  return joinLines(foreign.trim() && markUntrusted(foreign), advice);
}

/** A page of a file has more room than other results. Undefined if it does not fit even so. */
function wholePage(output: string, stored: Stored | null, view: View): string | undefined {
  const page = view.mask((stored && view.pages.get(stored.handle)) ?? output);
  return page.length <= pageLengthFor(view.excerptLength) ? page : undefined;
}

function renderCall(
  { id, tool, input, editors, stored, ran, ...ending }: StoredCall,
  view: View,
): PastCall {
  // Every ending writes a result. Should a row lack one all the same, the request stays valid.
  const { status, output } =
    ending.output === null ? UNKNOWN_OUTCOME : { ...ending, output: ending.output };
  const names = editors?.map(({ name }) => name).join(" and ");
  const edit = names
    ? `[${names} changed your arguments to those that this call now shows.]\n`
    : "";
  const mark = ran && !view.isTrusted(tool) ? markOutput : undefined;
  const page = tool === "read_file" ? wholePage(output, stored, view) : undefined;
  const text =
    page === undefined ? excerptOf(view.mask(output), stored, view, mark) : (mark?.(page) ?? page);
  const succeeded = status === "succeeded";
  const result = edit + (succeeded ? (text.trim() ? text : "(no output)") : `[${status}] ${text}`);
  return { id, tool, input: mapStrings(input, view.mask), result, succeeded };
}

function renderAttachment(attachment: StoredAttachment, view: View): string {
  const name = JSON.stringify(attachment.name);
  if (attachment.kind === "image")
    return `[Attached image ${name}${view.images.has(attachment.id) ? "" : ", which cannot be shown to you"}]`;
  const text = excerptOf(view.mask(attachment.ends), attachment.stored, view);
  return `<attachment name=${name}>\n${text.replaceAll("</attachment", "<\\/attachment")}\n</attachment>`;
}

export function renderMessage(
  { role, text, opaque, calls, attachments, refuser }: Message,
  view: View,
): Entry[] {
  if (refuser === view.provider) {
    const note = "[Left out, because the provider's content filter refused it.]";
    if (role === "user") return [{ role, text: note }];
    const withheld = calls.map((call) =>
      renderCall({ ...call, output: note, stored: null, ran: false }, view),
    );
    return [{ role, text: note, calls: withheld, ...(opaque && { opaque }) }];
  }
  if (role === "user") {
    const images = attachments.flatMap(({ id }) => view.images.get(id) ?? []);
    const parts = [...attachments.map((each) => renderAttachment(each, view)), view.mask(text)];
    return [
      {
        role,
        text: parts.filter((part) => part.trim()).join("\n\n"),
        ...(images.length > 0 && { images }),
      },
    ];
  }
  if (!text.trim() && calls.length === 0) return [];
  return [
    {
      role,
      text: view.mask(text),
      calls: calls.map((call) => renderCall(call, view)),
      ...(opaque && { opaque }),
    },
  ];
}

/** The same past and view always give the same text, and a later past only adds to it, so providers' caches hit. */
export function renderPast({ summary, messages }: Past, view: View): Entry[] {
  const start: Entry[] =
    summary === null
      ? []
      : [{ role: "user", text: `[A summary of the conversation so far]\n${view.mask(summary)}` }];
  return [...start, ...messages.flatMap((message) => renderMessage(message, view))];
}
