import type { Invitation, peopleRoutes } from "../../core/api/people.ts";
import { Refusal } from "../../core/errors.ts";

import {
  acceptInvitation,
  createInvitation,
  findInvitation,
  listInvitations,
  revokeInvitation,
} from "../../db/invitations.ts";
import {
  createPerson,
  listAccounts,
  readPasswordHash,
  replacePassword,
  requireAccount,
  setActive,
  setRole,
} from "../../db/people.ts";

import { channelOf } from "../access.ts";
import { clientAddress, limited } from "../attempts.ts";
import { refreshApprovals } from "../decide.ts";
import type { Exchange, Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";
import { hashPassword, verifyPassword } from "../sign-ins.ts";

export function peopleHandlers(services: Services): Handlers<typeof peopleRoutes> {
  const { db, settings } = services;

  // The token is in the fragment, which browsers send to no server or proxy.
  const withUrl = ({
    token,
    ...invitation
  }: Invitation & { token: string }): Invitation & { url: string } => ({
    ...invitation,
    url: `${settings.ROVE_URL}/invitation#token=${token}`,
  });

  async function withLink<T>(
    exchange: Exchange,
    attempt: () => Promise<T | undefined>,
  ): Promise<T> {
    const result = await limited(
      db,
      exchange,
      [{ key: `link from ${await clientAddress(db, exchange)}`, max: 20 }],
      attempt,
    );
    if (!result)
      throw new Refusal(
        404,
        "This link has been used, revoked or has expired. Ask an admin for a new one.",
      );
    return result;
  }

  return {
    listPeople: async () => ({ items: await listAccounts(db) }),

    async createPerson({ caller, body: { password, ...person } }) {
      const { id } = await createPerson(
        db,
        caller,
        { ...person, passwordHash: await hashPassword(password) },
        "admin",
      );
      return requireAccount(db, id);
    },

    async setRole({ caller, params, body }) {
      const account = await setRole(db, caller, params.id, body.role);
      await refreshApprovals(services);
      return account;
    },

    async deactivate({ caller, params }) {
      const account = await setActive(db, caller, params.id, false);

      await refreshApprovals(services);
      return account;
    },

    reactivate: ({ caller, params }) => setActive(db, caller, params.id, true),

    async createPasswordLink({ caller, params }) {
      const { id, email, role, active, signsInWith } = await requireAccount(db, params.id);
      if (!active) throw new Refusal(409, "Reactivate this person first.");
      if (!signsInWith.includes("password"))
        throw new Refusal(409, "This person signs in with single sign-on, and has no password.");
      return withUrl(await createInvitation(db, caller, { email, role, personId: id }));
    },

    async changePassword({ caller, body, ...exchange }) {
      const hash = await readPasswordHash(db, caller.id);
      if (!hash)
        throw new Refusal(409, "You sign in with single sign-on, and have no password here.");
      const limit = { key: `password of ${caller.id}`, max: 10 };
      const known = await limited(
        db,
        exchange,
        [limit],
        async () => (await verifyPassword({ hash, password: body.current })) || undefined,
      );
      if (!known) throw new Refusal(403, "current: That is not your password.");
      await replacePassword(db, caller, await hashPassword(body.password), "own password");
      return {};
    },

    listInvitations: async () => ({ items: await listInvitations(db) }),

    invite: async ({ caller, body }) => withUrl(await createInvitation(db, caller, body)),

    async revokeInvitation({ caller, params }) {
      await revokeInvitation(db, caller, params.id);
      return {};
    },

    readInvitation: ({ body, ...exchange }) =>
      withLink(exchange, () => findInvitation(db, body.token)),

    acceptInvitation: ({ body: { password, ...fields }, ...exchange }) =>
      withLink(exchange, async () =>
        acceptInvitation(db, channelOf(exchange.request), {
          ...fields,
          passwordHash: await hashPassword(password),
        }),
      ),
  };
}
