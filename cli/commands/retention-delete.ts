import { type Conversation, titleOf } from "../../core/conversations.ts";
import { describeErasure } from "../../core/retention.ts";
import { excerpt } from "../../core/text.ts";
import { connect, type Server } from "../connect.ts";
import { CommandError } from "../errors.ts";
import { stdout } from "../terminal/screen.ts";
import { type Row, table } from "../terminal/table.ts";
import { clock } from "../terminal/time.ts";
import { confirmLoss, findAccount, findByPrefix } from "./retention-input.ts";
import type { Json, Yes } from "./retention-menu.ts";

const LEAVER_TIMEOUT_MS = 5 * 60_000;

async function readOwn(server: Server, archived: boolean): Promise<Conversation[]> {
  const items: Conversation[] = [];
  let cursor: string | undefined;
  do {
    const query = { archived: `${archived}`, limit: 200, cursor } as const;
    const page = await server.call("listConversations", { query });
    items.push(...page.items);
    cursor = page.nextCursor;
  } while (cursor);
  return items;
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
  if (json) return stdout.json(items);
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
  stdout.line(["green", "✓ "], "Deleted the conversation.");
}

export async function eraseLeaver(address: string, options: Yes): Promise<void> {
  const server = await connect();
  const { id, name, active } = await findAccount(server, address);
  if (active) throw new CommandError(`Deactivate ${name} first, under Settings, People.`);
  const loss = `This deletes all conversations, projects and Slack DMs of ${name} for good.`;
  await confirmLoss(options, loss, "Erase them?");
  const signal = AbortSignal.timeout(LEAVER_TIMEOUT_MS);
  const result = await server.call("eraseConversationsOf", { params: { id }, signal });
  if (result.held + result.busy > 0) throw new CommandError(describeErasure(result));
  stdout.line(["green", "✓ "], describeErasure(result));
}
