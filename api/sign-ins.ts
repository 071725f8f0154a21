import { betterAuth } from "better-auth";
import { isAPIError } from "better-auth/api";
import type { Person } from "../core/people.ts";
import type { Settings } from "../core/settings.ts";
import { deriveKey } from "../db/crypto.ts";
import type { Db } from "../db/database.ts";
import { notify } from "../db/notifications.ts";
import { lockPerson } from "../db/people.ts";

export { hashPassword } from "better-auth/crypto";

const SIGN_IN_SECONDS = 8 * 3600;

/** Passwords and cookies. None of better-auth's own routes is mounted: Rove's routes call it. */
export type SignIns = {
  /** Undefined for a wrong address or password. */
  begin(credentials: {
    email: string;
    password: string;
  }): Promise<{ person: Person; cookies: string[] } | undefined>;
  findPersonId(cookie: string): Promise<string | undefined>;
  /** Gives the cookies that clear the browser's. */
  end(cookie: string): Promise<string[]>;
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
    begin: (credentials) =>
      db.transaction().execute(async (tx) => {
        const person = await lockPerson(tx, credentials.email);
        try {
          const { headers } = await library(tx).signInEmail({
            body: credentials,
            returnHeaders: true,
          });
          return person && { person, cookies: headers.getSetCookie() };
        } catch (error) {
          if (isAPIError(error) && error.statusCode < 500) return undefined;
          throw error;
        }
      }),

    async findPersonId(cookie) {
      return (await shared.getSession({ headers: new Headers({ cookie }) }))?.user.id;
    },

    end: (cookie) =>
      // The library hides a failed delete. In a transaction, that failure fails the next statement.
      db.transaction().execute(async (tx) => {
        const { headers } = await library(tx).signOut({
          headers: new Headers({ cookie }),
          returnHeaders: true,
        });
        await notify(tx, "access");
        return headers.getSetCookie();
      }),
  };
}
