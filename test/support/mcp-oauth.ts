import { hash, randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import { demand, listenOnLoopback, type McpMock, sendJson } from "./mcp-server.ts";

/** Puts a strict OAuth provider in front of a mock. Its codes and refresh tokens work once. */
export async function protectWithOAuth(mock: McpMock) {
  const clients = new Map([["entered-id", "entered-client-secret"]]);
  const codes = new Map<string, URLSearchParams>();
  const provider = {
    accessTokens: new Set<string>(),
    refreshTokens: new Set<string>(),
    refreshes: 0,
    registrations: 0,
    /** Laid over its metadata. */
    metadata: {},
    beforeRefresh: async (): Promise<unknown> => undefined,
  };

  const { origin } = await listenOnLoopback(async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url ?? "", origin);
    const body = await text(request);
    if (pathname === "/.well-known/oauth-authorization-server") {
      return sendJson(response, 200, {
        issuer: origin,
        authorization_endpoint: `${origin}/authorize`,
        token_endpoint: `${origin}/token`,
        registration_endpoint: `${origin}/register`,
        response_types_supported: ["code"],
        code_challenge_methods_supported: ["S256"],
        token_endpoint_auth_methods_supported: ["client_secret_basic"],
        authorization_response_iss_parameter_supported: true,
        ...provider.metadata,
      });
    }
    if (pathname === "/register") {
      provider.registrations++;
      const client = { client_id: randomUUID(), client_secret: randomUUID() };
      clients.set(client.client_id, client.client_secret);
      return sendJson(response, 201, { ...JSON.parse(body), ...client });
    }
    if (pathname === "/authorize") {
      demand(query.get("resource") === mock.url, "the server as the resource");
      const code = randomUUID();
      codes.set(code, query);
      const answer = new URLSearchParams({ code, state: query.get("state") ?? "", iss: origin });
      return response.writeHead(302, { location: `${query.get("redirect_uri")}?${answer}` }).end();
    }
    demand(pathname === "/token", `a known path, not ${pathname}`);
    const form = new URLSearchParams(body);
    const [id = "", secret] = atob(
      request.headers.authorization?.replace("Basic ", "") ?? "",
    ).split(":");
    demand(secret && clients.get(id) === secret, "the client's secret");
    demand(form.get("resource") === mock.url, "the server as the resource");
    if (form.get("grant_type") === "refresh_token") {
      provider.refreshes++;
      if (!provider.refreshTokens.delete(form.get("refresh_token") ?? ""))
        return sendJson(response, 400, { error: "invalid_grant" });
      await provider.beforeRefresh();
    } else {
      const asked = codes.get(form.get("code") ?? "");
      demand(asked && codes.delete(form.get("code") ?? ""), "an unused code");
      demand(
        asked.get("code_challenge") ===
          hash("sha256", form.get("code_verifier") ?? "", "base64url"),
        "the PKCE verifier",
      );
      demand(asked.get("redirect_uri") === form.get("redirect_uri"), "the same redirect address");
    }
    const tokens = { access_token: randomUUID(), refresh_token: randomUUID() };
    provider.accessTokens.add(tokens.access_token);
    provider.refreshTokens.add(tokens.refresh_token);
    return sendJson(response, 200, { ...tokens, token_type: "Bearer", expires_in: 3600 });
  });

  const named = { issuer: origin, refusals: 0 };
  mock.intercept = (request, response) => {
    if (request.url === "/resource") {
      sendJson(response, 200, { resource: mock.url, authorization_servers: [named.issuer] });
      return true;
    }
    if (provider.accessTokens.has(request.headers.authorization?.replace("Bearer ", "") ?? ""))
      return false;
    if (request.method === "POST") named.refusals++;
    sendJson(
      response,
      401,
      {},
      { "www-authenticate": `Bearer resource_metadata="${mock.origin}/resource"` },
    );
    return true;
  };
  return Object.assign(provider, { origin, named });
}

/** Does what a browser does with a redirect, and gives where it leads. */
export async function followOnce(
  url: string | URL,
  headers: Record<string, string> = {},
): Promise<URL> {
  const response = await fetch(url, { headers, redirect: "manual" });
  demand(response.status === 302, `a redirect, not ${response.status} ${await response.text()}`);
  return new URL(response.headers.get("location") ?? "");
}
