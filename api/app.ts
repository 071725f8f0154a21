import helmet from "@fastify/helmet";
import swagger from "@fastify/swagger";
import fastify, { type FastifyInstance, type RouteOptions } from "fastify";
import {
  jsonSchemaTransform,
  serializerCompiler,
  validatorCompiler,
} from "fastify-type-provider-zod";
import { z } from "zod";
import type { Route } from "../core/api/route.ts";
import { type RouteName, routes } from "../core/api/routes.ts";
import manifest from "../package.json" with { type: "json" };
import { createIdentify, guardRoutes } from "./access.ts";
import { finishRequestsOnClose } from "./closing.ts";
import { createErrorHandler, MAX_BODY_BYTES } from "./errors.ts";
import type { Handlers } from "./handlers.ts";
import { createLimits, type Limits } from "./limits.ts";
import { watchRequests } from "./request-log.ts";
import { accountHandlers } from "./routes/accounts.ts";
import { approvalHandlers } from "./routes/approvals.ts";
import { attachmentHandlers } from "./routes/attachments.ts";
import { auditHandlers } from "./routes/audit.ts";
import { caseHandlers } from "./routes/cases.ts";
import { channelHandlers } from "./routes/channels.ts";
import { conversationHandlers } from "./routes/conversations.ts";
import { knowledgeHandlers } from "./routes/knowledge.ts";
import { mcpHandlers } from "./routes/mcp.ts";
import { modelHandlers } from "./routes/models.ts";
import { operationHandlers } from "./routes/operations.ts";
import { pageHandlers } from "./routes/pages.ts";
import { peopleHandlers } from "./routes/people.ts";
import { pluginHandlers } from "./routes/plugins.ts";
import { policyHandlers } from "./routes/policy.ts";
import { projectHandlers } from "./routes/projects.ts";
import { proposalHandlers } from "./routes/proposals.ts";
import { retentionHandlers } from "./routes/retention.ts";
import { scheduleHandlers } from "./routes/schedules.ts";
import { skillHandlers } from "./routes/skills.ts";
import { slackHandlers } from "./routes/slack.ts";
import { ssoHandlers } from "./routes/sso.ts";
import { usageHandlers } from "./routes/usage.ts";
import { workspaceHandlers } from "./routes/workspaces.ts";
import type { Services } from "./services.ts";
import { createSignIns } from "./sign-ins.ts";
import { createFollow } from "./streams.ts";
import { serveTemporalUi } from "./temporal-ui.ts";
import { serveWebApp } from "./web-app.ts";

const PROBES: RouteName[] = ["getHealth", "getReady"];
const WORKER_ROUTES: RouteName[] = [...PROBES, "getMetrics"];

export async function buildApp(services: Services): Promise<FastifyInstance> {
  const { db, settings, keys, log } = services;
  const handleError = createErrorHandler(log);
  const app = fastify({
    bodyLimit: MAX_BODY_BYTES,
    requestTimeout: 120_000,
    trustProxy: (_address, hop) => hop < settings.ROVE_PROXY_HOPS,
    exposeHeadRoutes: false,
    forceCloseConnections: true,
    return503OnClosing: false,
    // It would also cut short the wait for requests in flight.
    pluginTimeout: 0,
    frameworkErrors: handleError,
  });
  app.setErrorHandler(handleError);
  app.setNotFoundHandler((_request, reply) =>
    reply.code(404).send({ message: "There is no such route." }),
  );
  app.setValidatorCompiler(validatorCompiler);
  app.setSerializerCompiler(serializerCompiler);
  acceptJsonOnly(app);
  watchRequests(app, services);
  await addSecurityHeaders(app);
  await describeApi(app);

  const signIns = createSignIns(db, settings, keys.secret);
  const identify = createIdentify(services, signIns);
  const limits = createLimits(app, services);
  const follow = createFollow(app, services, identify, limits);
  finishRequestsOnClose(app, services);
  guardRoutes(app, services, identify);
  const isWorker = settings.ROVE_ROLE === "worker";
  addRoutes(app, limits, isWorker ? WORKER_ROUTES : (Object.keys(routes) as RouteName[]), {
    ...accountHandlers(services, signIns),
    ...approvalHandlers(services, follow),
    ...attachmentHandlers(services),
    ...auditHandlers(services),
    ...conversationHandlers(services, follow),
    ...mcpHandlers(services),
    ...skillHandlers(services),
    ...knowledgeHandlers(services),
    ...retentionHandlers(services),
    ...modelHandlers(services),
    ...operationHandlers(services),
    ...peopleHandlers(services),
    ...pluginHandlers(services),
    ...proposalHandlers(services),
    ...policyHandlers(services),
    ...slackHandlers(services),
    ...channelHandlers(services),
    ...pageHandlers(services),
    ...ssoHandlers(services, signIns),
    ...usageHandlers(services),
    ...workspaceHandlers(services, follow),
    ...projectHandlers(services),
    ...caseHandlers(services),
    ...scheduleHandlers(services),
  });
  if (isWorker) return app;
  await serveTemporalUi(app, services.temporalUiUrl);
  await serveWebApp(app, services.webRoot);
  return app;
}

/** Bytes that are not UTF-8 become replacement characters, and no body at all means `{}`. */
function acceptJsonOnly(app: FastifyInstance): void {
  const parse = app.getDefaultJsonParser("error", "error");
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("application/json", { parseAs: "buffer" }, (request, bytes, done) =>
    parse(request, bytes.toString() || "{}", done),
  );
}

/** A file is told by its bytes, so whatever type a client calls it makes no difference. */
function acceptAnyBytes(scope: FastifyInstance): FastifyInstance {
  scope.removeAllContentTypeParsers();
  scope.addContentTypeParser("*", { parseAs: "buffer" }, (_request, bytes, done) =>
    done(null, bytes),
  );
  return scope;
}

async function addSecurityHeaders(app: FastifyInstance): Promise<void> {
  const own = ["script-src", "style-src", "img-src", "font-src", "connect-src", "form-action"];
  const none = ["default-src", "base-uri", "frame-ancestors"];
  const directives = Object.fromEntries([
    ...none.map((name) => [name, ["'none'"]]),
    ...own.map((name) => [name, ["'self'"]]),
  ]);
  await app.register(helmet, {
    contentSecurityPolicy: { useDefaults: false, directives },
    xFrameOptions: { action: "deny" },
    // With no-referrer, browsers would send `Origin: null` on Rove's own writes.
    referrerPolicy: { policy: "same-origin" },
    strictTransportSecurity: { includeSubDomains: false },
  });
}

async function describeApi(app: FastifyInstance): Promise<void> {
  await app.register(swagger, {
    transform: jsonSchemaTransform,
    openapi: {
      openapi: "3.1.0",
      info: { title: "Rove", version: manifest.version },
      components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
    },
  });
}

const AUDIENCES = { open: "", person: "", approver: " (approvers and admins)", admin: " (admins)" };

const Problem = z.object({ message: z.string() });

function addRoutes(
  app: FastifyInstance,
  limits: Limits,
  names: RouteName[],
  handlers: Handlers<typeof routes>,
): void {
  for (const name of names) {
    const route: Route = routes[name];
    const {
      method,
      path,
      summary,
      access,
      params,
      query,
      body,
      fileBytes,
      response,
      status = 200,
    } = route;
    // The schemas below have checked the request, and `Handlers` has checked each handler against them.
    const handle = handlers[name] as (input: object) => Promise<unknown>;
    const options: RouteOptions = {
      method,
      bodyLimit: fileBytes,
      url: path,
      // Uptime checkers ask this way.
      exposeHeadRoute: PROBES.includes(name),
      config: { access },
      schema: {
        operationId: name,
        summary: summary + AUDIENCES[access],
        security: access === "open" ? [] : [{ token: [] }],
        ...(params && { params }),
        ...(query && { querystring: query }),
        ...(body && { body }),
        ...(fileBytes && { consumes: ["application/octet-stream"] }),
        response: { ...(response && { [status]: response }), "4xx": Problem },
      },
      preValidation: async (request) => {
        request.body ??= {};
      },
      preHandler: (request, reply) => limits.admit(name, { request, reply }),
      handler(request, reply) {
        reply.code(status).header("cache-control", "no-store");
        const { params, query, body, caller } = request;
        return handle({ request, reply, params, query, body, caller });
      },
    };
    if (fileBytes) app.register(async (scope) => void acceptAnyBytes(scope).route(options));
    else app.route(options);
  }
}
