import type { FastifyReply } from "fastify";
import type { Output } from "../../core/api/client.ts";
import { ssoRoutes } from "../../core/api/people.ts";
import { errorOutline, Refusal } from "../../core/errors.ts";
import { ownOrigins } from "../../core/settings.ts";
import type { SsoError } from "../../core/sso.ts";
import { hasClaimedRole, readSso, recordSsoFailure, saveSso } from "../../db/sso.ts";
import { clientAddress, clientIp, spend } from "../attempts.ts";
import { refreshApprovals } from "../decide.ts";
import type { Exchange, Handlers } from "../handlers.ts";
import {
  beginAuthorization,
  type Checks,
  discover,
  finishAuthorization,
  providerSaid,
} from "../oidc.ts";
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

  /** Anyone can write `next`, so it never leads off this origin. It must also fit in the cookie. */
  function ownPath(next: string): string {
    const address = URL.parse(next, origin)?.href ?? "";
    const fits = address.startsWith(`${origin}/`) && address.length <= 2000;
    return fits ? address.slice(origin.length) : "/";
  }

  function note(error: unknown): undefined {
    log.warn({ error: errorOutline(error), ...providerSaid(error) }, "Single sign-on failed");
  }

  function backToSignIn({ reply }: Exchange, error: SsoError, next: string): FastifyReply {
    const query = new URLSearchParams({ error, ...(next !== "/" && { next }) });
    return reply.redirect(`${origin}/sign-in?${query}`, 302);
  }

  /**
   * Ends a sign-in that the provider did not vouch for. Anyone can cause these, so there is a limit
   * on how many are recorded. It holds back nobody whom the provider does vouch for.
   */
  async function fail(exchange: Exchange, error: SsoError, next = "/"): Promise<FastifyReply> {
    const address = await clientAddress(db, exchange);
    await spend(db, exchange, { key: `sso from ${address}`, max: 60 });
    await recordSsoFailure(db, error, clientIp(exchange));
    return backToSignIn(exchange, error, next);
  }

  async function view(): Promise<Output<"getSso">> {
    const { clientSecret: _, ...shown } = (await readSso(db, secret)) ?? { clientSecret: "" };
    return { redirectUri, settings: "issuer" in shown ? shown : null };
  }

  return {
    getSignInMethods: async () => ({ sso: (await readSso(db, secret))?.label ?? null }),

    async startSso({ query, ...exchange }) {
      const { request, reply } = exchange;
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
      const next = ownPath(query.next);
      if (!begun) return fail(exchange, "unavailable", next);
      return reply
        .header("set-cookie", cookie.write({ checks: begun.checks, next }))
        .redirect(begun.url, 302);
    },

    async finishSso(exchange) {
      const { request, reply } = exchange;
      const answer = new URL(request.url, origin);
      const pending = cookie.read(request);
      // An answer to some other sign-in leaves the cookie to the one that is under way.
      if (pending?.checks.expectedState !== answer.searchParams.get("state"))
        return fail(exchange, "expired");
      reply.header("set-cookie", cookie.clear());
      const { next, checks } = pending;
      const sso = await readSso(db, secret);
      if (!sso) return fail(exchange, "unavailable", next);
      const claims = await finishAuthorization(sso, answer, checks).catch(note);
      if (!claims) return fail(exchange, "provider", next);
      const isSame = await hasClaimedRole(db, claims);
      const signedIn = await signIns.beginFromSso(claims, clientIp(exchange));
      // Their groups may have changed their role, even if they were turned away.
      if (!isSame) await refreshApprovals(services);
      if (typeof signedIn === "string") return backToSignIn(exchange, signedIn, next);
      return reply.header("set-cookie", signedIn.cookies).redirect(origin + next, 302);
    },

    getSso: view,

    async saveSso({ caller, body }) {
      const saved = await readSso(db, secret);
      // One spelling, with or without a bare host's slash, so that the same issuer keeps its secret.
      const issuer = new URL(body.issuer).href;
      const clientSecret =
        body.clientSecret ?? (saved?.issuer === issuer ? saved.clientSecret : undefined);
      if (!clientSecret)
        throw new Refusal(
          400,
          `clientSecret: Enter the secret${saved ? " again, because the issuer has changed" : ""}.`,
        );
      if (Object.values(body.groups).flat().length === 0)
        throw new Refusal(400, "groups: Give at least one group a role, or nobody could sign in.");
      const sso = { ...body, issuer, clientSecret };
      await discover(sso).catch((error: unknown) => {
        note(error);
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
