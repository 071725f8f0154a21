import { NewHold } from "../../core/api/retention.ts";
import { confirmLoss } from "../confirm.ts";
import { connect, type Server } from "../connect.ts";
import { CommandError } from "../errors.ts";
import { findAccount, findByPrefix } from "../lists.ts";
import type { Json, Yes } from "../options.ts";
import { checked } from "../options.ts";
import { done, stdout } from "../terminal/screen.ts";
import { clock } from "../terminal/time.ts";
import { paragraph } from "../terminal/wrap.ts";
import type { Reason } from "./retention-menu.ts";

export async function list({ json }: Json): Promise<void> {
  const { items } = await (await connect()).call("listHolds");
  if (json) return stdout.json({ items });
  if (items.length === 0) stdout.line("There are no legal holds.");
  for (const [index, { id, name, reason, placedBy, placedAt }] of items.entries()) {
    if (index > 0) stdout.line();
    stdout.line(["cyan", id.slice(0, 8)], "  ", ["bold", name]);
    paragraph(stdout, [], reason);
    stdout.line(["dim", `Placed by ${placedBy} at ${clock(placedAt)}`]);
  }
}

async function findChannel(server: Server, given: string): Promise<string> {
  const { channels } = await server.call("listHolds");
  const wanted = `#${given.replace(/^#/, "").toLowerCase()}`;
  const [match, other] = channels.filter(({ id, name }) => id === given || name === wanted);
  if (!match) throw new CommandError(`Rove has had no conversation in ${given}.`);
  if (other) throw new CommandError(`Several channels have had that name; give the channel's id.`);
  return match.id;
}

export async function place(
  scope: string,
  given: string | undefined,
  { reason }: Reason,
): Promise<void> {
  if (scope === "everything" && given)
    throw new CommandError("A hold on everything has no target.");
  if (scope !== "everything" && !given) throw new CommandError(`Name the ${scope} to hold.`);
  const server = await connect();
  let target = given;
  if (given && scope === "person") target = (await findAccount(server, given)).id;
  if (given && scope === "channel") target = await findChannel(server, given);
  const body = checked("hold", NewHold, { scope, reason, ...(target && { target }) });
  const { id, name } = await server.call("placeHold", { body });
  done(`Placed the legal hold ${id.slice(0, 8)} on: ${name}.`);
}

export async function lift(given: string, { reason, yes }: Reason & Yes): Promise<void> {
  const server = await connect();
  const { items } = await server.call("listHolds");
  const { id, name } = findByPrefix(items, given, "hold", "rove retention holds");
  const loss = `The next sweep erases whatever has expired under the hold on: ${name}.`;
  await confirmLoss({ yes }, loss, "Lift it?");
  await server.call("liftHold", { params: { id }, body: { reason } });
  done(`Lifted the legal hold on: ${name}.`);
}
