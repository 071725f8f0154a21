/** The checks on a channel plugin's event, in the order that the protocol fixes. */
import type { FastifyRequest } from "fastify";
import { z } from "zod";
import type { Thread } from "../../core/channels.ts";
import { Refusal } from "../../core/errors.ts";
import { type Json, parseJson } from "../../core/json.ts";
import type { SignedChannel } from "../../core/plugins/fields.ts";
import { type ChannelAccess, Identifier } from "../../core/plugins/installation.ts";
import { readPointer } from "../../core/plugins/pointer.ts";
import { MAX_EVENT_BYTES, MAX_TEXT_LENGTH } from "../../core/plugins/signed-channel.ts";
import { findActivePlugin, readPluginSecrets } from "../../db/plugins/active.ts";
import { bytesOf } from "../handlers.ts";
import type { Services } from "../services.ts";
import { isSignedBy, readSignature } from "../signatures.ts";

const Identity = z.object({
  eventId: Identifier,
  tenant: Identifier,
  actor: Identifier,
  destination: Identifier,
  thread: Identifier,
});

const Message = z.object({ text: z.string().max(MAX_TEXT_LENGTH).regex(/\S/, "It is blank") });

const ChannelDecision = z.object({
  approvalId: z.guid(),
  decision: z.enum(["approve", "deny", "resume"]),
});
export type ChannelDecision = z.infer<typeof ChannelDecision>;

export type ChannelEvent = {
  /** The installation's, as it was when the event was checked. */
  revision: string;
  access: ChannelAccess;
  eventId: string;
  actor: string;
  thread: Thread;
  content: { text: string } | ChannelDecision;
};

export async function readEvent(
  services: Services,
  id: string,
  request: FastifyRequest,
): Promise<ChannelEvent> {
  const { db } = services;
  const { headers } = request;
  const plugin = z.guid().safeParse(id).success ? await findActivePlugin(db, id) : undefined;
  const { channelAccess: access, manifest: { channel } = {} } = plugin ?? {};
  if (!plugin || !channel || !access) throw new Refusal(404, "There is no such active channel.");
  if (!/^application\/json\s*(;|$)/i.test(headers["content-type"] ?? ""))
    throw new Refusal(415, "Content-Type: Send the body as application/json.");

  const { secret, timestampHeader, signatureHeader } = channel.signing;
  const signature = readSignature("v1", headers[timestampHeader], headers[signatureHeader]);
  if (!signature)
    throw new Refusal(
      401,
      `Send ${signatureHeader}, and in ${timestampHeader} a time within five minutes of now.`,
    );
  const bytes = bytesOf(request);
  if (bytes.length > MAX_EVENT_BYTES)
    throw new Refusal(413, `The event is over the limit of ${MAX_EVENT_BYTES / 1024} KB.`);
  if (!isSignedBy((await readPluginSecrets(db, services, id))[secret], signature, bytes))
    throw new Refusal(401, "The signature is wrong.");

  const body = parseJson(new TextDecoder().decode(bytes));
  if (body === undefined) throw new Refusal(400, "The event is not valid JSON.");
  const { values, parse } = fieldsOf(body, channel);
  const { eventId, tenant, actor, destination, thread } = parse(Identity);
  const isDecision = values.approvalId !== undefined || values.decision !== undefined;
  if (
    tenant !== access.tenant ||
    !access.users.includes(actor) ||
    !access.destinations.includes(destination)
  )
    throw new Refusal(403, "That tenant, user or destination is not allowed.");
  if (isDecision && !access.admins.includes(actor))
    throw new Refusal(403, "Only this channel's admins can decide.");
  return {
    ...{ revision: plugin.revision, access, eventId, actor },
    thread: { connection: plugin.id, tenant, destination, thread, direct: false },
    content: isDecision ? parse(ChannelDecision) : parse(Message),
  };
}

/** A refusal names the field by the sender's own pointer. */
function fieldsOf(
  body: Json,
  { incoming }: SignedChannel,
): { values: Record<string, Json | undefined>; parse<T>(schema: z.ZodType<T>): T } {
  const pointers: Record<string, string> = incoming;
  const values = Object.fromEntries(
    Object.entries(pointers).map(([name, pointer]) => [name, readPointer(body, pointer)]),
  );
  return {
    values,
    parse(schema) {
      const { data, error } = schema.safeParse(values);
      if (!error) return data;
      const [issue] = error.issues;
      throw new Refusal(400, `${pointers[String(issue?.path[0])]}: ${issue?.message}`);
    },
  };
}
