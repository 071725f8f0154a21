import type { FastifyReply } from "fastify";
import type { Output } from "../../core/api/client.ts";
import { ssoRoutes } from "../../core/api/people.ts";
import { errorOutline, Refusal } from "../../core/errors.ts";
import { ownOrigins } from "../../core/settings.ts";
import type { SsoError } from "../../core/sso.ts";
import { seal, unseal } from "../../db/crypto.ts";
import { readSso, saveSso } from "../../db/sso.ts";
import { clientAddress, limited } from "../attempts.ts";
import { refreshApprovals } from "../decide.ts";
import type { Handlers } from "../handlers.ts";
import { beginAuthorization, type Checks, discover, finishAuthorization } from "../oidc.ts";
import type { Services } from "../services.ts";
import type { SignIns } from "../sign-ins.ts";

const COOKIE = "rove-sso";
const PENDING_SECONDS = 600;

/** A sign-in under way. It lives sealed in the browser's cookie, so starting one stores nothing. */
type Pending = Checks & { next: string; expiresAt: number };

export function ssoHandlers(services: Services, signIns: SignIns): Handlers<typeof ssoRoutes> {
  const { db, keys, settings, log } = services;
  const { secret } = keys;
  const origin = settings.ROVE_URL;
  const redirectUri = origin + ssoRoutes.finishSso.path;
  const secure = origin.startsWith("https:") ? "; Secure" : "";
  const cookie = (value: string, seconds: number): string =>
    `${COOKIE}=${value}; Max-Age=${seconds}; Path=${ssoRoutes.finishSso.path}; HttpOnly; SameSite=Lax${secure}`;
  const fail = (reply: FastifyReply, code: SsoError): FastifyReply =>
    reply.redirect(`${origin}/sign-in?error=${code}`, 302);

  function readPending(header = ""): Pending | undefined {
    try {
      const pending: Pending = JSON.parse(
        unseal(secret, header.match(new RegExp(`(?:^|; )${COOKIE}=([^;]+)`))?.[1] ?? "", COOKIE),
      );
      return pending.expiresAt > Date.now() ? pending : undefined;
    } catch {
      return undefined;
    }
  }

  function note(error: unknown): undefined {
    log.warn({ error: errorOutline(error) }, "Single sign-on failed");
  }

  async function view(): Promise<Output<"getSso">> {
    const { clientSecret: _, ...shown } = (await readSso(db, secret)) ?? { clientSecret: "" };
    return { redirectUri, settings: "issuer" in shown ? shown : null };
  }

  return {
    getSignInMethods: async () => ({ sso: (await readSso(db, secret))?.label ?? null }),

    async startSso({ query, request, reply }) {
      // The provider returns to ROVE_URL, so the cookie must be set there and not on another name for loopback.
      const own = new URL(origin);
      if (
        request.host !== own.host &&
        ownOrigins(origin).includes(`${own.protocol}//${request.host}`)
      ) {
        return reply.redirect(origin + request.url, 302);
      }
      const sso = await readSso(db, secret);
      const begun = sso && (await beginAuthorization(sso, redirectUri).catch(note));
      if (!begun) return fail(reply, "unavailable");
      const target = URL.parse(query.next, origin);
      const next = target?.origin === origin ? target.href : origin;
      const pending: Pending = {
        ...begun.checks,
        next,
        expiresAt: Date.now() + PENDING_SECONDS * 1000,
      };
      return reply
        .header(
          "set-cookie",
          cookie(seal(secret, JSON.stringify(pending), COOKIE), PENDING_SECONDS),
        )
        .redirect(begun.url, 302);
    },

    async finishSso(exchange) {
      const { request, reply } = exchange;
      reply.header("set-cookie", cookie("", 0));
      const pending = readPending(request.headers.cookie);
      if (!pending) return fail(reply, "expired");
      const sso = await readSso(db, secret);
      if (!sso) return fail(reply, "unavailable");
      const { next, expiresAt: _, ...checks } = pending;
      const limit = { key: `sso from ${await clientAddress(db, exchange)}`, max: 60 };
      const claims = await limited(db, exchange, [limit], () =>
        finishAuthorization(sso, new URL(request.url, origin), checks).catch(note),
      );
      const signedIn = await signIns.beginFromSso(claims, request.ip);
      if (typeof signedIn === "string") return fail(reply, signedIn);
      // Their groups may have changed their role.
      await refreshApprovals(services);
      return reply.header("set-cookie", signedIn.cookies).redirect(next, 302);
    },

    getSso: view,

    async saveSso({ caller, body }) {
      const saved = await readSso(db, secret);
      const clientSecret =
        body.clientSecret ?? (saved?.issuer === body.issuer ? saved.clientSecret : undefined);
      if (!clientSecret)
        throw new Refusal(
          400,
          `clientSecret: Enter the secret${saved ? " again, because the issuer has changed" : ""}.`,
        );
      if (Object.values(body.groups).flat().length === 0)
        throw new Refusal(400, "groups: Give at least one group a role, or nobody could sign in.");
      const sso = { ...body, clientSecret };
      await discover(sso).catch(() => {
        throw new Refusal(
          400,
          `issuer: No OpenID Connect provider with exactly this issuer answers at ${body.issuer}.`,
        );
      });
      await saveSso(db, secret, caller, sso);
      return view();
    },

    async removeSso({ caller }) {
      await saveSso(db, secret, caller, undefined);
      return view();
    },
  };
}
