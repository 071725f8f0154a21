import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";
import { cleanups, type Rove } from "./rove.ts";

export type Claims = {
  name?: string;
  email?: string;
  email_verified?: boolean;
  groups?: string[] | string;
};

// The provider's stock pages load a font from another host.
const LOGIN_PAGE = `<!doctype html><html lang="en"><title>Provider</title><link rel="icon" href="data:,">
<form method="post"><label>Username <input name="username"></label>
<button>Continue</button><button name="cancel" value="yes">Cancel</button></form></html>`;

const CLIENT = { clientId: "rove-web_1.example", clientSecret: "a+client/secret=with%symbols" };

/**
 * A real OpenID Connect provider on loopback, with Rove registered. It keeps claims behind its
 * userinfo endpoint, unless `claimsInToken`.
 */
export async function startProvider(rove: Rove, { claimsInToken = false } = {}) {
  const { redirectUri } = await rove.api.call("getSso");
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  /** By username, which is also the subject. */
  const accounts = new Map<string, Claims>();
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });

  const provider = new Provider(issuer, {
    clients: [
      {
        client_id: CLIENT.clientId,
        client_secret: CLIENT.clientSecret,
        redirect_uris: [redirectUri],
      },
    ],
    jwks: { keys: [privateKey.export({ format: "jwk" })] },
    cookies: { keys: ["a-test-cookie-key"] },
    claims: { email: ["email", "email_verified"], profile: ["name"], groups: ["groups"] },
    conformIdTokenClaims: !claimsInToken,
    features: { devInteractions: { enabled: false }, rpInitiatedLogout: { enabled: false } },
    pkce: { required: () => true },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount: (_context, sub) => ({
      accountId: sub,
      claims: () => ({ sub, ...accounts.get(sub) }),
    }),
    renderError(context, problem) {
      context.body = problem;
    },
  });

  async function interact(request: IncomingMessage, response: ServerResponse) {
    if (request.method === "GET")
      return response.setHeader("content-type", "text/html").end(LOGIN_PAGE);
    const form = new URLSearchParams(await text(request));
    if (form.has("cancel"))
      return provider.interactionFinished(request, response, { error: "access_denied" });
    const accountId = form.get("username");
    const grant = new provider.Grant({ accountId, clientId: CLIENT.clientId });
    grant.addOIDCScope((await provider.interactionDetails(request, response)).params.scope);
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  }

  const serve = provider.callback();
  server.on("request", (request, response) => {
    // Like the many providers that look a client up by the header's very bytes.
    const basic = /^Basic (.+)/.exec(request.headers.authorization ?? "")?.[1];
    if (basic && !atob(basic).startsWith(`${CLIENT.clientId}:`))
      return response.writeHead(401).end();
    return (request.url.startsWith("/interaction/") ? interact : serve)(request, response);
  });

  function close() {
    server.closeAllConnections();
    return new Promise((resolve) => server.close(resolve));
  }
  cleanups.push(close);

  const groups = { admin: ["rove-admins"], approver: ["sre", "On call, EU"], member: ["staff"] };
  return { issuer, accounts, close, settings: { label: "Example ID", issuer, ...CLIENT, groups } };
}

/** Follows a sign-in over plain HTTP, as one browser would. */
export function visitor(rove: Rove) {
  const jars = new Map<string, Map<string, string>>();
  const cookieFor = (url: string) =>
    [...(jars.get(new URL(url).origin) ?? [])].map((pair) => pair.join("=")).join("; ");

  /** One request. Gives the address that it redirects to, if it does. */
  async function step(url: string, init: RequestInit = {}) {
    const response = await fetch(url, {
      ...init,
      redirect: "manual",
      headers: { cookie: cookieFor(url) },
    });
    await response.arrayBuffer();
    const { origin } = new URL(url);
    const jar = jars.get(origin) ?? new Map();
    jars.set(origin, jar);
    for (const header of response.headers.getSetCookie()) {
      const [, name, value] = header.match(/^([^=]+)=([^;]*)/);
      if (value) jar.set(name, value);
      else jar.delete(name);
    }
    const location = response.headers.get("location");
    return location ? new URL(location, url).href : undefined;
  }

  /** Goes as far as the provider's answer, and gives that address unvisited. */
  async function authorize(form: Record<string, string>, next?: string) {
    let url = rove.api.url("startSso", { query: { next } });
    while (!/\/(callback|sign-in)$/.test(new URL(url).pathname)) {
      const login = url.includes("/interaction/") && {
        method: "POST",
        body: new URLSearchParams(form),
      };
      url = await step(url, login || {});
    }
    return url;
  }

  return { step, authorize, cookieFor };
}
