import type { Account } from "../../core/api/people.ts";
import type { Server } from "../connect.ts";
import { CommandError } from "../errors.ts";
import { Form } from "../terminal/form.ts";
import { stderr } from "../terminal/screen.ts";
import { paragraph } from "../terminal/wrap.ts";
import type { Yes } from "./retention-menu.ts";

/** Nothing erased comes back, so a script has to say yes too. */
export async function confirmLoss({ yes }: Yes, loss: string, question: string): Promise<void> {
  if (yes) return;
  using form = Form.open();
  if (!form) throw new CommandError(`${loss} Add --yes to go on.`);
  paragraph(stderr, "yellow", loss);
  if (!(await form.confirm(question))) throw new CommandError("Nothing was changed.");
}

export async function findAccount(server: Server, address: string): Promise<Account> {
  const { items } = await server.call("listPeople");
  const account = items.find(({ email }) => email === address.trim().toLowerCase());
  if (!account) throw new CommandError(`Nobody has the address ${address}.`);
  return account;
}

/** `lister` is the command that shows the ids. */
export function findByPrefix<T extends { id: string }>(
  items: T[],
  given: string,
  noun: string,
  lister: string,
): T {
  const prefix = given.trim().toLowerCase();
  const [match, other] = items.filter(({ id }) => id.startsWith(prefix));
  if (!match) throw new CommandError(`No ${noun}'s id starts with ${given}; see \`${lister}\`.`);
  if (other || prefix.length < 4) throw new CommandError(`Give more of the ${noun}'s id.`);
  return match;
}
