import { setTimeout as sleep } from "node:timers/promises";
import { refreshAuthorization } from "@modelcontextprotocol/sdk/client/auth.js";
import {
  InvalidClientError,
  InvalidGrantError,
  OAuthError,
  UnauthorizedClientError,
} from "@modelcontextprotocol/sdk/server/auth/errors.js";
import type { OAuthMetadata, OAuthTokens } from "@modelcontextprotocol/sdk/shared/auth.js";
import type { Ref } from "../../db/mcp/grants.ts";
import {
  type Grant,
  lockRenewal,
  type Registration,
  readGrant,
  unlockRenewal,
} from "../../db/mcp/grants.ts";
import type { GuardedFetch } from "../guarded-fetch.ts";
import type { Basics } from "../services.ts";
import { Failure } from "./failure.ts";
import { failureOfFetch, watched } from "./fetch.ts";

export type Tokens = {
  /** The access token, renewed first if it is about to expire or is the `refused` one. */
  current(connection: Ref, refused?: string): Promise<string | undefined>;
  /** Waits for renewals under way: the new refresh token exists nowhere else. */
  settled(): Promise<unknown>;
};

const REQUEST_MS = 10_000;
const POLL_MS = 100;

/** For a provider's endpoints: guarded, and bounded in time and size. */
export function providerFetch(guarded: GuardedFetch): GuardedFetch {
  return (url, init) =>
    guarded(url, { ...init, signal: AbortSignal.timeout(REQUEST_MS) }).then(
      watched,
      (error: unknown) => {
        throw failureOfFetch(error);
      },
    );
}

/** Never the provider's own words, which may repeat a code or a token. */
export function whyProviderFailed(error: unknown): string {
  if (error instanceof Failure) return error.message;
  return error instanceof OAuthError
    ? `It answered ${error.errorCode}.`
    : "Its answer is not valid OAuth.";
}

/** What the SDK needs for a token request. */
export function tokenOptions(
  { issuer, tokenEndpoint, authMethods, client, resource }: Registration,
  guarded: GuardedFetch,
): {
  metadata: OAuthMetadata;
  clientInformation: Registration["client"];
  resource?: string;
  fetchFn: GuardedFetch;
} {
  const metadata = {
    issuer,
    authorization_endpoint: issuer,
    response_types_supported: ["code"],
    token_endpoint: tokenEndpoint,
    token_endpoint_auth_methods_supported: authMethods,
  };
  return { metadata, clientInformation: client, resource, fetchFn: providerFetch(guarded) };
}

export function toGrant(registration: Registration, tokens: OAuthTokens): Grant {
  const { access_token: accessToken, refresh_token: refreshToken, expires_in: seconds } = tokens;
  const renewAt = seconds && refreshToken ? Date.now() + 900 * seconds : undefined;
  return { ...registration, accessToken, refreshToken, renewAt };
}

export function createTokens({ db, keys: { secret } }: Basics, guarded: GuardedFetch): Tokens {
  const renewals = new Map<string, Promise<string | undefined>>();

  /** Null if the provider has ended the grant. */
  async function refresh(grant: Grant): Promise<Grant | null> {
    const { issuer, refreshToken } = grant;
    if (!refreshToken) return null;
    try {
      return toGrant(
        grant,
        await refreshAuthorization(issuer, { ...tokenOptions(grant, guarded), refreshToken }),
      );
    } catch (error) {
      if (
        [InvalidGrantError, InvalidClientError, UnauthorizedClientError].some(
          (kind) => error instanceof kind,
        )
      )
        return null;
      throw new Failure(
        "not-sent",
        `Its OAuth provider did not renew the sign-in. ${whyProviderFailed(error)}`,
      );
    }
  }

  /** No caller can cancel this: a refresh token works once, so its successor must be stored. */
  async function renew(connection: Ref, old: string): Promise<string | undefined> {
    for (;;) {
      const isLocked = await lockRenewal(db, connection);
      let renewed: Grant | null | undefined;
      try {
        const grant = await readGrant(db, secret, connection);
        if (grant?.accessToken !== old) return grant?.accessToken;
        if (isLocked) {
          renewed = await refresh(grant);
          return renewed?.accessToken;
        }
      } finally {
        if (isLocked) await unlockRenewal(db, secret, connection, renewed);
      }
      await sleep(POLL_MS);
    }
  }

  return {
    async current(connection, refused) {
      const grant = await readGrant(db, secret, connection);
      if (!grant) return undefined;
      const { accessToken, renewAt = Number.POSITIVE_INFINITY } = grant;
      if (accessToken !== refused && Date.now() < renewAt) return accessToken;
      const { revision } = connection;
      const renewal =
        renewals.get(revision) ??
        renew(connection, accessToken).finally(() => renewals.delete(revision));
      renewals.set(revision, renewal);
      // While the provider is out of reach, a token that is only near its end may still work.
      return accessToken === refused ? renewal : renewal.catch(() => accessToken);
    },
    settled: () => Promise.allSettled(renewals.values()),
  };
}
