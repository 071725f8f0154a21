import proxy from "@fastify/http-proxy";
import type { FastifyInstance } from "fastify";
import { Refusal } from "../core/errors.ts";

// The UI shares Rove's origin. It needs inline scripts and styles, but still reaches no other host.
const POLICY =
  "default-src 'self'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; " +
  "img-src 'self' data:; font-src 'self' data:; frame-ancestors 'self'";

/** Temporal's own UI has no sign-in, so it is reached only through here. */
export async function serveTemporalUi(
  app: FastifyInstance,
  url: string | undefined,
): Promise<void> {
  const config = { access: "admin" } as const;
  if (!url) {
    app.get("/temporal", { config, schema: { hide: true } }, () => {
      throw new Refusal(404, "Set TEMPORAL_UI_URL to serve your Temporal UI here.");
    });
    return;
  }
  await app.register(async (scope) => {
    scope.removeAllContentTypeParsers();
    scope.addHook("onRoute", (route) => {
      route.schema = { hide: true };
    });
    await scope.register(proxy, {
      upstream: new URL(url).origin,
      prefix: "/temporal",
      rewritePrefix: "/temporal",
      config,
      replyOptions: {
        // Rove's own credentials stay here. The UI's cookie against forged requests goes through.
        rewriteRequestHeaders: (_request, { authorization: _, cookie = "", ...headers }) => ({
          ...headers,
          cookie: cookie.match(/(?<=^|; )_csrf=[^;]*/)?.[0] ?? "",
        }),
        rewriteHeaders: (headers) => ({
          ...headers,
          "content-security-policy": POLICY,
          "x-frame-options": "SAMEORIGIN",
        }),
      },
    });
  });
}
