import type { FastifyReply } from "fastify";
import type { Output } from "../../core/api/client.ts";
import { ssoRoutes } from "../../core/api/people.ts";
import { errorOutline, Refusal } from "../../core/errors.ts";
import { ownOrigins } from "../../core/settings.ts";
import type { SsoError } from "../../core/sso.ts";
import { readSso, saveSso } from "../../db/sso.ts";
import { clientAddress, limited } from "../attempts.ts";
import { refreshApprovals } from "../decide.ts";
import type { Handlers } from "../handlers.ts";
import { beginAuthorization, type Checks, discover, finishAuthorization } from "../oidc.ts";
import { sealedCookie } from "../sealed-cookie.ts";
import type { Services } from "../services.ts";
import type { SignIns } from "../sign-ins.ts";

/** A sign-in under way lives in the browser's cookie, so starting one stores nothing. */
const PENDING_COOKIE = { name: "rove-sso", path: ssoRoutes.finishSso.path, seconds: 600 };

export function ssoHandlers(services: Services, signIns: SignIns): Handlers<typeof ssoRoutes> {
  const { db, keys, settings, log } = services;
  const { secret } = keys;
  const origin = settings.ROVE_URL;
  const redirectUri = origin + ssoRoutes.finishSso.path;
  const cookie = sealedCookie<{ checks: Checks; next: string }>(services, PENDING_COOKIE);
  const fail = (reply: FastifyReply, code: SsoError): FastifyReply =>
    reply.redirect(`${origin}/sign-in?error=${code}`, 302);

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
      return reply
        .header("set-cookie", cookie.write({ checks: begun.checks, next }))
        .redirect(begun.url, 302);
    },

    async finishSso(exchange) {
      const { request, reply } = exchange;
      reply.header("set-cookie", cookie.clear());
      const pending = cookie.read(request);
      if (!pending) return fail(reply, "expired");
      const sso = await readSso(db, secret);
      if (!sso) return fail(reply, "unavailable");
      const { next, checks } = pending;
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
