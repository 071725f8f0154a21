import * as client from "openid-client";
import { Email } from "../core/api/accounts.ts";
import { roleFor } from "../core/sso.ts";
import { oneLine } from "../core/text.ts";
import type { Claims, Sso } from "../db/sso.ts";

/** What ties the provider's answer to the browser that asked. */
export type Checks = { expectedState: string; expectedNonce: string; pkceCodeVerifier: string };

export async function discover({
  issuer,
  clientId,
  clientSecret,
}: Sso): Promise<client.Configuration> {
  // The settings take plain HTTP on loopback only.
  const execute = [
    client.enableNonRepudiationChecks,
    ...(issuer.startsWith("http:") ? [client.allowInsecureRequests] : []),
  ];
  const authenticate: client.ClientAuth = (server, self, body, headers) => {
    if (server.token_endpoint_auth_methods_supported?.includes("client_secret_basic") === false)
      return client.ClientSecretPost(clientSecret)(server, self, body, headers);
    // The library's own would escape even `-`, `_` and `.`, and many providers decode nothing here.
    const pair = [clientId, clientSecret].map(encodeURIComponent).join(":");
    headers.set("authorization", `Basic ${btoa(pair)}`);
  };
  return client.discovery(new URL(issuer), clientId, undefined, authenticate, {
    execute,
    timeout: 10,
  });
}

export async function beginAuthorization(
  sso: Sso,
  redirectUri: string,
): Promise<{ url: string; checks: Checks }> {
  const checks = {
    expectedState: client.randomState(),
    expectedNonce: client.randomNonce(),
    pkceCodeVerifier: client.randomPKCECodeVerifier(),
  };
  const { href } = client.buildAuthorizationUrl(await discover(sso), {
    redirect_uri: redirectUri,
    scope: [...new Set(["openid", ...sso.scopes.split(/[\s,]+/)])].join(" "),
    state: checks.expectedState,
    nonce: checks.expectedNonce,
    code_challenge: await client.calculatePKCECodeChallenge(checks.pkceCodeVerifier),
    code_challenge_method: "S256",
  });
  return { url: href, checks };
}

/** Redeems the code and reads who this is. The provider's tokens are not kept. */
export async function finishAuthorization(
  sso: Sso,
  callbackUrl: URL,
  checks: Checks,
): Promise<Claims> {
  const provider = await discover(sso);
  const tokens = await client.authorizationCodeGrant(provider, callbackUrl, checks);
  const token = tokens.claims();
  if (!token) throw new Error("The provider sent no ID token");
  // Providers differ in whether they put these in the token or behind their userinfo endpoint.
  const lacking = ["email", "email_verified", sso.groupsClaim].some(
    (name) => token[name] === undefined,
  );
  const info: Record<string, unknown> =
    lacking && provider.serverMetadata().userinfo_endpoint
      ? await client.fetchUserInfo(provider, tokens.access_token, token.sub)
      : {};
  const claims: Record<string, unknown> = { ...info, ...token };

  const email = Email.safeParse(claims.email).data;
  // "Verified" speaks only of the address that came with it.
  const verified = [token, info].find(
    (source) => source.email === claims.email && source.email_verified !== undefined,
  )?.email_verified;
  const groups = [claims[sso.groupsClaim]].flat().filter((group) => typeof group === "string");
  const name = typeof claims.name === "string" ? oneLine(claims.name, 100) : "";
  return {
    issuer: token.iss,
    subject: token.sub,
    name: name || (email ?? ""),
    email,
    emailVerified: verified === undefined ? undefined : String(verified) === "true",
    role: roleFor(sso, groups),
  };
}

/** The provider's own code for a refusal, such as `invalid_client`, which tells an admin what to mend. */
export function providerSaid(error: unknown): { providerError?: string } {
  const code =
    error instanceof client.WWWAuthenticateChallengeError
      ? error.cause[0]?.parameters.error
      : error instanceof client.ResponseBodyError ||
          error instanceof client.AuthorizationResponseError
        ? error.error
        : undefined;
  return code && /^[a-z_]{1,40}$/.test(code) ? { providerError: code } : {};
}
