/** The Slack channels that runs may post in. */
import { sql } from "kysely";
import type { Place } from "../../core/channels.ts";
import { Refusal } from "../../core/errors.ts";
import type { Named } from "../../core/people.ts";
import { SLACK } from "../../core/slack.ts";
import { excerpt, oneLine } from "../../core/text.ts";
import type { Db } from "../database.ts";

const ALLOWED = sql`(
  select ${SLACK}::text as connection, workspace ->> 'teamId' as tenant,
    jsonb_array_elements_text(settings::jsonb -> 'allowedChannels') as destination
  from slack where (settings ->> 'enabled')::boolean
) allowed left join destinations using (connection, tenant, destination)`;

export type OpenChannel = Named & { isPublic: boolean };

/**
 * Those that are allowed and not shared. A private one is open only to admins and to people who have
 * talked to Rove there, so that nobody else learns its name or writes in it. Without a person, all are listed.
 */
export async function listOpenChannels(db: Db, personId?: string): Promise<OpenChannel[]> {
  const isTheirs = sql`is_public
    or exists (select from people where id = ${personId} and role = 'admin')
    or exists (select from threads join turns using (conversation_id)
      where (connection, tenant, destination) = (allowed.connection, allowed.tenant, allowed.destination)
        and author_id = ${personId})`;
  const { rows } = await sql<OpenChannel>`
    select destination as id, coalesce(name, destination) as name, is_public is true as is_public
    from ${ALLOWED} where is_shared is not true and (${personId ? isTheirs : sql`true`}) order by 2
  `.execute(db);
  return rows;
}

/** Takes an ID, or a name with or without its "#". */
export function chooseChannel(channels: OpenChannel[], given: string): OpenChannel {
  const wanted = given.replace(/^#/, "").toLowerCase();
  const found = channels.find(({ id, name }) =>
    [id, name].some((each) => each.toLowerCase() === wanted),
  );
  if (found) return found;
  const names = channels.filter(({ isPublic }) => isPublic).map(({ name }) => `#${name}`);
  const advice =
    names.length > 0
      ? `The public ones are ${excerpt(names.join(", "), 300)}.`
      : "An admin allows channels in the Slack settings.";
  throw new Refusal(
    400,
    `slackChannel: "${oneLine(given)}" is not a channel that your runs may post in. ${advice}`,
  );
}

/** In no order, so that those which Slack will not describe do not keep the rest waiting. */
export async function listUnnamedChannels(db: Db, limit: number): Promise<Place[]> {
  const { rows } = await sql<Place>`
    select connection, tenant, destination from ${ALLOWED} where name is null order by random() limit ${limit}
  `.execute(db);
  return rows;
}
