import type { Account } from "../core/api/people.ts";
import type { Page } from "../core/api/route.ts";
import type { Server } from "./connect.ts";
import { CommandError } from "./errors.ts";

export const PAGE_SIZE = 200;

/** The items of a list, page after page, up to `most`. */
export async function readPages<T>(
  read: (query: { limit: number; cursor?: string }) => Promise<Page<T>>,
  most = Number.POSITIVE_INFINITY,
): Promise<T[]> {
  const items: T[] = [];
  let cursor: string | undefined;
  do {
    const page = await read({ limit: Math.min(PAGE_SIZE, most - items.length), cursor });
    items.push(...page.items);
    cursor = page.nextCursor;
  } while (cursor && items.length < most);
  return items;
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
