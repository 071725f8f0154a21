import { type Conversation, titleOf } from "../../core/conversations.ts";
import { describeErasure } from "../../core/retention.ts";
import { excerpt } from "../../core/text.ts";
import { confirmLoss } from "../confirm.ts";
import { connect, type Server } from "../connect.ts";
import { CommandError } from "../errors.ts";
import { findAccount, findByPrefix, readPages } from "../lists.ts";
import type { Json, Yes } from "../options.ts";
import { done, stdout } from "../terminal/screen.ts";
import { patiently } from "../terminal/spinner.ts";
import { type Row, table } from "../terminal/table.ts";
import { clock } from "../terminal/time.ts";

function readOwn(server: Server, archived: boolean): Promise<Conversation[]> {
  return readPages((page) =>
    server.call("listConversations", { query: { ...page, archived: `${archived}` } }),
  );
}

function expiryOf({ held, expiresAt, erasedAt }: Conversation): string {
  if (held) return "legal hold";
  if (expiresAt) return clock(expiresAt);
  return erasedAt ? `erased ${clock(erasedAt)}` : "";
}

export async function list({
  archived = false,
  json,
}: Json & { archived?: boolean }): Promise<void> {
  const items = await readOwn(await connect(), archived);
  if (json) return stdout.json({ items });
  if (items.length === 0)
    return stdout.line(archived ? "Nothing is archived." : "You have no conversations.");
  const rows = items.map(
    (each): Row => [[], [each.id.slice(0, 8), excerpt(titleOf(each), 40), expiryOf(each)]],
  );
  table(stdout, [["dim", ["Id", "Title", "Expires"]], ...rows]);
}

export async function deleteOwn(given: string, options: Yes): Promise<void> {
  const server = await connect();
  const all = await Promise.all([readOwn(server, false), readOwn(server, true)]);
  const conversation = findByPrefix(all.flat(), given, "conversation", "rove conversations");
  const loss = `This stops "${titleOf(conversation)}" and deletes its messages and files for good.`;
  await confirmLoss(options, loss, "Delete it?");
  await server.call("deleteConversation", { params: { id: conversation.id } });
  done("Deleted the conversation.");
}

export async function eraseLeaver(address: string, options: Yes): Promise<void> {
  const server = await connect();
  const { id, name, active } = await findAccount(server, address);
  if (active) throw new CommandError(`Deactivate ${name} first, under Settings, People.`);
  const loss = `This deletes all conversations, projects and Slack DMs of ${name} for good.`;
  await confirmLoss(options, loss, "Erase them?");
  const result = await patiently("Erasing", (signal) =>
    server.call("eraseConversationsOf", { params: { id }, signal }),
  );
  if (result.held + result.busy > 0) throw new CommandError(describeErasure(result));
  done(describeErasure(result));
}
