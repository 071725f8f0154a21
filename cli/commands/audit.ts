import { z } from "zod";
import { AuditFilter, auditRoutes } from "../../core/api/audit.ts";
import { AuditKind, HEAD_PATTERN } from "../../core/audit.ts";
import { Refusal } from "../../core/errors.ts";
import { connect, type Server } from "../connect.ts";
import { CommandError } from "../errors.ts";
import { fileName, readPieces } from "../files.ts";
import { checked } from "../options.ts";
import { done, stdout } from "../terminal/screen.ts";

export type VerifyOptions = { against?: string; head?: string };

export type ExportOptions = Partial<
  Record<"format" | "kind" | "actor" | "channel" | "call" | "text" | "from" | "to", string>
>;

/** More than a signed head and what follows it on its line. */
const OVERLAP = 256;
const LAST_LINE = new RegExp(`[:,]"${HEAD_PATTERN.source}"}?\\r?\\n$`);

/** A misspelt kind would give an export that looks whole and holds nothing. */
const Kind = z.enum(
  AuditKind.options.flatMap((kind) => [kind, kind.replace(/\..*/, "")]),
  "Expected a kind of entry, such as vote or vote.cast",
);

export async function verify({ against, head: given }: VerifyOptions): Promise<void> {
  const server = await connect();
  const earlier =
    against === undefined
      ? checked("--head", auditRoutes.verifyAudit.query.shape.head, given?.trim())
      : await findHead(against);
  // A long chain takes longer than other calls may.
  const request = { query: { head: earlier }, signal: new AbortController().signal };
  const { ok, entries, problem, head } = await server
    .call("verifyAudit", request)
    .catch((error: unknown) => {
      if (!(error instanceof Refusal) || !error.message.startsWith("head: ")) throw error;
      throw new CommandError(`${fileName(against ?? "--head")}: ${error.message.slice(6)}`);
    });
  if (!ok) throw new CommandError(`The audit log is broken. ${problem?.message}`);

  const count = `${entries.toLocaleString("en")} ${entries === 1 ? "entry" : "entries"}`;
  done(`The audit log is intact: ${count}.`);
  if (earlier) stdout.line(`It still holds the earlier head, entry ${earlier.split(":")[1]}.`);
  stdout.line(["dim", "Keep this signed head, to notice later if the log is cut back:"]);
  stdout.line(head ?? "");
}

async function findHead(file: string): Promise<string> {
  const pattern = new RegExp(HEAD_PATTERN, "g");
  let head: string | undefined;
  let text = "";
  for await (const piece of readPieces(file)) {
    // A head is ASCII, so without NULs it reads the same in every encoding, UTF-16 included.
    text = text.slice(-OVERLAP) + piece.toString("latin1").replaceAll("\0", "");
    head = text.match(pattern)?.at(-1) ?? head;
  }
  if (head) return head;
  throw new CommandError(
    `${fileName(file)}: This export is incomplete, or is not JSON Lines or CSV: it holds no signed head.`,
  );
}

export async function exportAudit(options: ExportOptions): Promise<void> {
  const { shape } = auditRoutes.exportAudit.query;
  const server = await connect();
  const query = {
    format: checked("--format", shape.format, options.format?.toLowerCase()),
    kind: checked("--kind", Kind.optional(), options.kind?.toLowerCase()),
    channel: checked("--channel", shape.channel, options.channel?.toLowerCase()),
    callId: checked("--call", shape.callId, options.call),
    text: checked("--text", shape.text, options.text),
    from: readMoment("--from", options.from, 0),
    to: readMoment("--to", options.to, 1),
    actorId: await findActor(server, options.actor),
  };
  const { body } = await server.open("exportAudit", { query });
  let end = "";
  try {
    const decoder = new TextDecoderStream("utf-8", { ignoreBOM: true });
    for await (const piece of body?.pipeThrough(decoder) ?? []) {
      end = (end + piece).slice(-OVERLAP);
      await stdout.data(piece);
    }
  } catch (error) {
    // Fetch reports a broken connection as a TypeError.
    if (!(error instanceof TypeError)) throw error;
    end = "";
  }
  if (LAST_LINE.test(end)) return;
  if (stdout.stream.isTTY) stdout.endLine();
  throw new CommandError("The download broke off, so this export is incomplete; run it again.");
}

/** A date alone stands for midnight on this machine's clock, `days` later. */
function readMoment(option: string, text: string | undefined, days: number): string | undefined {
  if (AuditFilter.shape.from.safeParse(text).success) return text;
  const help = "Expected a date such as 2030-01-31, or a time such as 2030-01-31T09:00:00Z";
  const moment = new Date(`${checked(option, z.iso.date(help), text)}T00:00`);
  moment.setDate(moment.getDate() + days);
  return moment.toISOString();
}

async function findActor(server: Server, actor: string | undefined): Promise<string | undefined> {
  if (AuditFilter.shape.actorId.safeParse(actor).success) return actor;
  const { items } = await server.call("listPeople");
  const person = items.find(({ email }) => email === actor?.trim().toLowerCase());
  if (!person) throw new CommandError(`--actor: Nobody has the email address or id ${actor}.`);
  return person.id;
}
