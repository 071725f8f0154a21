import type { FastifyRequest } from "fastify";
import type { Output } from "../../core/api/client.ts";
import type { slackRoutes } from "../../core/api/slack.ts";
import { Refusal } from "../../core/errors.ts";
import { isJsonObject, parseJson } from "../../core/json.ts";
import { SlackSecrets, SlackSettings } from "../../core/slack.ts";

import { listDestinationNames } from "../../db/channels/destinations.ts";
import { listGuests, type Roster } from "../../db/channels/guests.ts";
import {
  confirmLink,
  createLinkCode,
  dropLinkCode,
  findCodeSender,
  unlink,
} from "../../db/channels/links.ts";
import {
  holdSlack,
  readSlack,
  readSlackStatus,
  removeSlack,
  rosterOf,
  saveSlack,
} from "../../db/channels/slack.ts";
import type { Tx } from "../../db/database.ts";
import { refreshApprovals } from "../decide.ts";
import { bytesOf, type Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";
import { isSignedBy, readSignature } from "../signatures.ts";
import { receiveClick } from "../slack/clicks.ts";
import { receiveEvent } from "../slack/events.ts";
import { manifestFor } from "../slack/manifest.ts";

/** Socket Mode brings the same events and clicks as the two signed routes. */
export function listenToSlack(services: Services, signal: AbortSignal): Promise<void> {
  return services.slack.listen(async (type, payload) => {
    const setup = await readSlack(services.db, services.keys.secret);
    if (setup) await (type === "event" ? receiveEvent : receiveClick)(services, setup, payload);
  }, signal);
}

/** Gives the body's text, if Slack signed it. */
function readSigned(request: FastifyRequest, secret: string | undefined): string {
  const { "x-slack-request-timestamp": timestamp, "x-slack-signature": mac } = request.headers;
  const signature = readSignature("v0", timestamp, mac);
  if (signature && isSignedBy(secret, signature, bytesOf(request)))
    return bytesOf(request).toString();
  throw new Refusal(401, "The request has no valid, recent signature by the saved signing secret.");
}

function requireComplete({ allowedUsers, adminUsers }: SlackSettings, secrets: SlackSecrets): void {
  const allowed = new Set(allowedUsers);
  const stranger = adminUsers.find((user) => !allowed.has(user));
  if (stranger) throw new Refusal(400, `adminUsers: ${stranger} must also be in allowedUsers.`);
  if (!secrets.botToken) throw new Refusal(400, "botToken: Enter the app's Bot User OAuth Token.");
  if (!secrets.signingSecret && !secrets.appToken)
    throw new Refusal(
      400,
      "signingSecret: Enter the signing secret, or an appToken for Socket Mode.",
    );
}

export function slackHandlers(services: Services): Handlers<typeof slackRoutes> {
  const { db, keys, settings, slack } = services;
  const read = (): ReturnType<typeof readSlack> => readSlack(db, keys.secret);

  async function describe(): Promise<Output<"getSlack">> {
    const setup = await read();
    const { botToken, signingSecret, appToken } = setup?.secrets ?? {};
    return {
      ...(setup?.settings ?? SlackSettings.parse({ enabled: false })),
      workspace: setup?.workspace ?? null,
      saved: { botToken: !!botToken, signingSecret: !!signingSecret, appToken: !!appToken },
      status: await readSlackStatus(db),
      users: setup ? await listGuests(db, rosterOf(setup)) : [],
      channels: setup ? await listDestinationNames(db, rosterOf(setup)) : [],
    };
  }

  async function describeLink(personId: string): Promise<Output<"getSlackLink">> {
    const setup = await read();
    if (!setup) return { workspace: null, linked: null, sentBy: null };
    const [linked = null] = await listGuests(db, rosterOf(setup), { linkedTo: personId });
    const sentBy = (await findCodeSender(db, rosterOf(setup), personId)) ?? null;
    return { workspace: setup.settings.enabled ? setup.workspace : null, linked, sentBy };
  }

  /** A link changes whose votes count. */
  async function changeLinks(change: (tx: Tx, roster: Roster) => Promise<void>): Promise<void> {
    await db.transact(async (tx) => {
      const saved = await holdSlack(tx, "change");
      if (saved) await change(tx, rosterOf(saved));
    });
    await refreshApprovals(services);
  }

  return {
    getSlack: describe,

    async saveSlack({ caller, body }) {
      const saved = await read();
      const given = SlackSecrets.parse(body);
      const setup = {
        settings: SlackSettings.parse({ ...saved?.settings, ...body }),
        secrets: { ...saved?.secrets, ...given },
      };
      requireComplete(setup.settings, setup.secrets);
      // Taking access away must work while Slack is down, so only what could newly fail is checked.
      const { botToken, appToken } = setup.secrets;
      const isSame =
        botToken === saved?.secrets.botToken && (!appToken || appToken === saved?.secrets.appToken);
      const workspace = await slack.check(setup.secrets).catch((error: unknown) => {
        const isTurningOn = body.enabled && !saved?.settings.enabled;
        if (!saved || !isSame || isTurningOn || (body.enabled && given.botToken)) throw error;
        return saved.workspace;
      });
      await saveSlack(db, keys.secret, caller, { ...setup, workspace });
      await refreshApprovals(services);
      return describe();
    },

    async removeSlack({ caller }) {
      await removeSlack(db, caller);
      await refreshApprovals(services);
      return {};
    },

    async getSlackManifest({ query }) {
      const manifest = manifestFor(settings.ROVE_URL, query.mode);
      const search = `new_app=1&manifest_json=${encodeURIComponent(JSON.stringify(manifest))}`;
      return { manifest, createUrl: `https://api.slack.com/apps?${search}` };
    },

    async unlinkSlackUser({ caller, params }) {
      await changeLinks((tx, roster) => unlink(tx, roster, caller, params));
      return {};
    },

    getSlackLink: ({ caller }) => describeLink(caller.id),

    async startSlackLink({ caller }) {
      if (!(await read())?.settings.enabled) throw new Refusal(409, "Slack is not connected.");
      return createLinkCode(db, caller.id);
    },

    async confirmSlackLink({ caller, body }) {
      await changeLinks((tx, roster) => confirmLink(tx, roster, caller, body.userId));
      return describeLink(caller.id);
    },

    async removeSlackLink({ caller }) {
      await dropLinkCode(db, caller.id);
      await changeLinks((tx, roster) => unlink(tx, roster, caller, { linkedTo: caller.id }));
      return {};
    },

    async receiveSlackEvent({ request, reply }) {
      const setup = await read();
      const payload = parseJson(readSigned(request, setup?.secrets.signingSecret));
      if (!setup || !isJsonObject(payload))
        throw new Refusal(400, "The body is not a JSON object.");
      if (payload.type === "url_verification") return reply.send({ challenge: payload.challenge });
      await receiveEvent(services, setup, payload);
      return reply.send();
    },

    async receiveSlackClick({ request, reply }) {
      const setup = await read();
      const form = new URLSearchParams(readSigned(request, setup?.secrets.signingSecret));
      if (setup) await receiveClick(services, setup, parseJson(form.get("payload") ?? ""));
      return reply.send();
    },
  };
}
