import fastifyStatic from "@fastify/static";
import type { FastifyInstance } from "fastify";

/** Serves the built web app: its files, and its one page for any other path that a browser asks for. */
export async function serveWebApp(app: FastifyInstance, root: string): Promise<void> {
  await app.register(fastifyStatic, {
    root,
    serve: false,
    cacheControl: false,
    preCompressed: true,
  });
  app.get(
    "/*",
    { config: { access: "open" }, exposeHeadRoute: true, schema: { hide: true } },
    (request, reply) => {
      const [path = ""] = request.url.split("?");
      if (/^\/api(\/|$)/.test(path)) return reply.callNotFound();
      const isFile = /^\/(assets\/)?[\w-][\w.-]*\.\w+$/.test(path);
      // Assets have their content's hash in their names.
      const caching =
        isFile && path.startsWith("/assets/") ? "public, max-age=31536000, immutable" : "no-cache";
      return reply.header("cache-control", caching).sendFile(isFile ? path : "index.html");
    },
  );
}
