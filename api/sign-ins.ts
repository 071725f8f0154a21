import { betterAuth } from "better-auth";
import { createAuthEndpoint, isAPIError } from "better-auth/api";
import { setSessionCookie } from "better-auth/cookies";
import { z } from "zod";
import type { Actor, Channel, Person } from "../core/people.ts";
import type { Settings } from "../core/settings.ts";
import type { SsoError } from "../core/sso.ts";

import { deriveKey } from "../db/crypto.ts";
import type { Db } from "../db/database.ts";
import { notify } from "../db/notifications.ts";
import { holdPerson } from "../db/people.ts";
import { admitFromSso, type Claims } from "../db/sso.ts";

export { hashPassword, verifyPassword } from "better-auth/crypto";

const SIGN_IN_SECONDS = 8 * 3600;

/** Passwords and cookies. None of better-auth's own routes is mounted: Rove's routes call it. */
export type SignIns = {
  /** Undefined for a wrong address or password. */
  begin(
    credentials: {
      email: string;
      password: string;
    },
    from: { channel: Channel; address: string },
  ): Promise<{ person: Person; cookies: string[] } | undefined>;
  /** `claims` is undefined if the provider did not confirm the sign-in. */
  beginFromSso(
    claims: Claims | undefined,
    address: string,
  ): Promise<{ cookies: string[] } | SsoError>;
  findPersonId(cookie: string): Promise<string | undefined>;
  /** Gives the cookies that clear the browser's. */
  end(by: Actor, cookie: string): Promise<string[]>;
};

/** Signs in a person whom Rove has already checked by other means. */
const vouching = {
  id: "vouching",
  endpoints: {
    signInVouched: createAuthEndpoint.serverOnly(
      { method: "POST", body: z.object({ id: z.string() }) },
      async (context) => {
        const { internalAdapter } = context.context;
        const user = await internalAdapter.findUserById(context.body.id);
        if (user)
          await setSessionCookie(context, {
            user,
            session: await internalAdapter.createSession(user.id),
          });
      },
    ),
  },
};

export function createSignIns(db: Db, settings: Settings, secret: string): SignIns {
  const { port, protocol } = new URL(settings.ROVE_URL);
  const library = (on: Db) =>
    betterAuth({
      baseURL: settings.ROVE_URL,
      secret: deriveKey(secret, "sign-in").toString("hex"),
      database: { db: on, type: "postgres" },
      user: { modelName: "people" },
      account: { modelName: "credentials" },
      verification: { modelName: "verifications" },
      session: { modelName: "signIns", expiresIn: SIGN_IN_SECONDS, disableSessionRefresh: true },
      emailAndPassword: { enabled: true, disableSignUp: true },
      plugins: [vouching],
      rateLimit: { enabled: false },
      telemetry: { enabled: false },
      logger: { disabled: true },
      advanced: {
        // Cookies ignore ports, and two servers may share a host.
        cookiePrefix: port ? `rove-${port}` : "rove",
        useSecureCookies: protocol === "https:",
        database: { validateSchema: false },
      },
    }).api;
  const shared = library(db);

  return {
    begin: (credentials, { channel, address }) =>
      db.transact(async (tx) => {
        const person = await holdPerson(tx, credentials.email, "email");
        // A deactivated account is tried under an address that cannot exist, so that it fails as slowly as any.
        const body = person
          ? credentials
          : { ...credentials, email: `${crypto.randomUUID()}@rove.invalid` };
        const signedIn = await library(tx)
          .signInEmail({ body, returnHeaders: true })
          .catch((error: unknown) => {
            if (isAPIError(error) && error.statusCode < 500) return undefined;
            throw error;
          });
        const details = { method: "password", address };
        if (!person || !signedIn) {
          tx.audit({
            kind: "sign-in.failed",
            by: { channel },
            details,
            content: { email: credentials.email },
          });
          return undefined;
        }
        tx.audit({ kind: "sign-in.succeeded", by: { id: person.id, channel }, details });
        return { person, cookies: signedIn.headers.getSetCookie() };
      }),

    beginFromSso: (claims, address) =>
      db.transact(async (tx) => {
        const person = claims ? await admitFromSso(tx, claims) : "provider";
        const details = { method: "sso", address };
        if (typeof person === "string") {
          tx.audit({
            kind: "sign-in.failed",
            by: { channel: "web" },
            details: { ...details, cause: person },
            content: { email: claims?.email },
          });
          return person;
        }
        const { headers } = await library(tx).signInVouched({
          body: { id: person.id },
          returnHeaders: true,
        });
        tx.audit({ kind: "sign-in.succeeded", by: { id: person.id, channel: "web" }, details });
        return { cookies: headers.getSetCookie() };
      }),

    async findPersonId(cookie) {
      return (await shared.getSession({ headers: new Headers({ cookie }) }))?.user.id;
    },

    end: (by, cookie) =>
      // The library hides a failed delete. In a transaction, that failure fails the next statement.
      db.transact(async (tx) => {
        const { headers } = await library(tx).signOut({
          headers: new Headers({ cookie }),
          returnHeaders: true,
        });
        await notify(tx, "access");
        tx.audit({ kind: "sign-in.ended", by });
        return headers.getSetCookie();
      }),
  };
}
