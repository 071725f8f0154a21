import { randomBytes } from "node:crypto";
import {
  discoverOAuthServerInfo,
  exchangeAuthorization,
  type OAuthServerInfo,
  registerClient,
  startAuthorization,
} from "@modelcontextprotocol/sdk/client/auth.js";
import { checkResourceAllowed } from "@modelcontextprotocol/sdk/shared/auth-utils.js";
import { Refusal } from "../../core/errors.ts";
import type { HttpTarget, McpAdapter } from "../../core/mcp.ts";
import {
  type PendingSignIn,
  type Registration,
  readGrant,
  recordFailedSignIn,
  savePendingSignIn,
  saveSignIn,
  takePendingSignIn,
} from "../../db/mcp/grants.ts";
import { readServer, type Server } from "../../db/mcp/servers.ts";
import { whyRefused } from "../addresses.ts";
import type { GuardedFetch } from "../guarded-fetch.ts";
import type { Basics } from "../services.ts";
import { providerFetch, toGrant, tokenOptions, whyProviderFailed } from "./tokens.ts";

export type SignIns = Pick<McpAdapter, "beginSignIn" | "finishSignIn">;

/** What the server asks for or else offers, with what was granted before and the right to renew. */
function scopeFor(
  { challenge }: Server,
  provider: OAuthServerInfo,
  granted = "",
): string | undefined {
  const wanted = challenge?.scope ?? provider.resourceMetadata?.scopes_supported?.join(" ") ?? "";
  const scopes = new Set(`${granted} ${wanted}`.split(" ").filter(Boolean));
  if (scopes.size === 0) return undefined;
  if (provider.authorizationServerMetadata?.scopes_supported?.includes("offline_access"))
    scopes.add("offline_access");
  return [...scopes].join(" ");
}

/** A provider that answers in another's name is after that one's code. */
function isFromIssuer({ iss, registration }: PendingSignIn, given: string | undefined): boolean {
  if (given === undefined) return !iss.isRequired;
  return given === iss.value && URL.parse(given)?.origin === new URL(registration.issuer).origin;
}

export function createSignIns(basics: Basics, guarded: GuardedFetch): SignIns {
  const {
    db,
    keys: { secret },
    settings,
  } = basics;
  const fetchFn = providerFetch(guarded);

  async function clientAt(
    { authorizationServerUrl: issuer, authorizationServerMetadata: metadata }: OAuthServerInfo,
    { clientIssuer }: Server,
    { clientId, clientSecret }: HttpTarget,
    { redirectUri, scope }: { redirectUri: string; scope?: string },
  ): Promise<Registration["client"]> {
    if (clientSecret && clientIssuer && clientIssuer !== issuer)
      throw new Refusal(
        409,
        "The server now names another OAuth provider. Enter a client secret for that one.",
      );
    if (clientId) return { client_id: clientId, client_secret: clientSecret || undefined };
    if (metadata && !metadata.registration_endpoint)
      throw new Refusal(
        400,
        `Rove cannot register itself with this OAuth provider. Register it there with the redirect address ${redirectUri}, and enter the client id.`,
      );
    const methods = metadata?.token_endpoint_auth_methods_supported ?? [];
    const clientMetadata = {
      client_name: "Rove",
      client_uri: settings.ROVE_URL,
      redirect_uris: [redirectUri],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: ["client_secret_basic", "client_secret_post", "none"].find(
        (each) => methods.includes(each),
      ),
    };
    const { client_id, client_secret, token_endpoint_auth_method } = await registerClient(issuer, {
      metadata,
      clientMetadata,
      scope,
      fetchFn,
    });
    return { client_id, client_secret, token_endpoint_auth_method };
  }

  async function begin(
    server: Server,
    target: HttpTarget,
    redirectUri: string,
    state: string,
  ): Promise<{ url: URL; pending: PendingSignIn }> {
    const { id, revision, challenge } = server;
    // Without its query, which may hold a key.
    const address = Object.assign(new URL(target.url), { search: "", hash: "" });
    const resourceMetadataUrl = URL.parse(challenge?.resourceMetadataUrl ?? "") ?? undefined;
    const provider = await discoverOAuthServerInfo(address, { resourceMetadataUrl, fetchFn });
    const { authorizationServerUrl: issuer, authorizationServerMetadata: metadata } = provider;
    const resource = provider.resourceMetadata?.resource;
    if (
      resource &&
      !checkResourceAllowed({ requestedResource: address, configuredResource: resource })
    )
      throw new Refusal(400, "The server asks for a token that is meant for another address.");
    const refusal = whyRefused(metadata?.authorization_endpoint ?? issuer, basics);
    if (refusal) throw new Refusal(400, `The OAuth provider's sign-in page is refused. ${refusal}`);

    const earlier = await readGrant(db, secret, server);
    const scope = scopeFor(server, provider, earlier?.issuer === issuer ? earlier.scope : "");
    const client = await clientAt(provider, server, target, { redirectUri, scope });
    const { authorizationUrl: url, codeVerifier } = await startAuthorization(issuer, {
      ...{ metadata, scope, state, resource },
      clientInformation: client,
      redirectUrl: redirectUri,
    });
    const registration = {
      ...{ issuer, resource, client, scope },
      tokenEndpoint: metadata?.token_endpoint ?? new URL("/token", issuer).href,
      authMethods: metadata?.token_endpoint_auth_methods_supported ?? [],
    };
    const promised: Record<string, unknown> = { ...metadata };
    const iss = {
      value: metadata?.issuer ?? address.origin,
      isRequired: promised.authorization_response_iss_parameter_supported === true,
    };
    return { url, pending: { id, revision, registration, codeVerifier, redirectUri, iss } };
  }

  return {
    async beginSignIn(by, serverId, redirectUri) {
      const server = await readServer(db, secret, serverId);
      const { target } = server;
      if (!("url" in target) || target.token)
        throw new Refusal(400, "Only a server with a url and no token of its own has a sign-in.");
      const state = randomBytes(32).toString("base64url");
      const { url, pending } = await begin(server, target, redirectUri, state).catch(
        (error: unknown) => {
          if (error instanceof Refusal) throw error;
          throw new Refusal(
            400,
            `The sign-in could not begin with the server's OAuth provider. ${whyProviderFailed(error)}`,
          );
        },
      );
      await savePendingSignIn(db, secret, by, state, pending);
      return url.href;
    },

    async finishSignIn(by, { state = "", code, iss, error }) {
      const pending = await takePendingSignIn(db, secret, by, state);
      if (!pending) return { result: "expired" };
      const { id: serverId, registration, codeVerifier, redirectUri } = pending;
      if ((await readServer(db, secret, serverId)).revision !== pending.revision)
        return { result: "expired" };
      if (error === "access_denied") return { result: "denied", serverId };
      const fail = async (why: string): ReturnType<SignIns["finishSignIn"]> => {
        await recordFailedSignIn(db, pending, `The sign-in failed at the OAuth provider. ${why}`);
        return { result: "failed", serverId };
      };
      if (!isFromIssuer(pending, iss)) return fail("The answer came from another issuer.");
      if (!code) return fail(`It answered ${error?.match(/^\w{1,40}$/)?.[0] ?? "without a code"}.`);
      const tokens = await exchangeAuthorization(registration.issuer, {
        ...tokenOptions(registration, guarded),
        ...{ authorizationCode: code, codeVerifier, redirectUri },
      }).catch(whyProviderFailed);
      if (typeof tokens === "string") return fail(tokens);
      await saveSignIn(db, secret, by, pending, toGrant(registration, tokens));
      return { result: "done", serverId };
    },
  };
}
