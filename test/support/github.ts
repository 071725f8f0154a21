import { createHmac, randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text as readBody } from "node:stream/consumers";
import { expect } from "vitest";
import {
  complete,
  describeOperations,
  ERROR_SCHEMA,
  type Loose,
  whyInvalid,
} from "./github-openapi.ts";
import {
  type Call,
  findPullToMarkReady,
  OPERATIONS,
  type Permission,
  permissionFor,
  Special,
} from "./github-operations.ts";
import { createRepo, type Files, GitHubError, type Repo, WORKFLOW_PATH } from "./github-repo.ts";
import { showPull, showRelease, showRepo, showRun } from "./github-views.ts";
import { checks, cleanups } from "./rove.ts";

export { type Files, type Repo, WORKFLOW_PATH };

export type GitHub = Awaited<ReturnType<typeof startGitHub>>;
/** OpenAPI's operation ids, with `graphql`, and `storage` for where an asset's redirect leads. */
export type Operation = keyof typeof OPERATIONS | "graphql" | "storage";

type Access = Record<Permission, "none" | "read" | "write"> & {
  role: "read" | "write";
  /** Without it, all of them. */
  repos?: string[];
};
type Reply = Special["reply"] & { headers?: Record<string, string> };
type Fault =
  | { status: number; message?: string; headers?: Record<string, string> }
  | { limit: "primary" | "secondary"; seconds?: number }
  | "drop"
  | "cut short";
type Logged = { operation: Operation; repo?: string; args: Loose; token?: string; status?: number };
/** A step that gives a fault answers with it, and the request goes no further. */
type Hook = {
  operation: Operation;
  after: boolean;
  times: number;
  step(): Fault | undefined | Promise<Fault | undefined>;
};

const ROUTES = describeOperations(Object.keys(OPERATIONS));

function replyTo(fault: Exclude<Fault, string>): Reply {
  if ("status" in fault) return { ...fault, json: { message: fault.message ?? "Server Error" } };
  const { limit, seconds } = fault;
  const reset = `${Math.ceil(Date.now() / 1000) + (seconds ?? 60)}`;
  const headers: Loose =
    limit === "primary"
      ? { "x-ratelimit-remaining": "0", "x-ratelimit-reset": reset }
      : { ...(seconds && { "retry-after": `${seconds}` }) };
  return { status: 403, headers, json: { message: `You have exceeded a ${limit} rate limit.` } };
}

/**
 * A strict GitHub on loopback, over real git repositories. A request or a reply that does not fit
 * GitHub's OpenAPI description fails the test.
 */
export async function startGitHub() {
  const folder = await mkdtemp(join(tmpdir(), "rove-github-"));
  const repos = new Map<string, Repo>();
  const tokens = new Map<string, Access>();
  const requests: Logged[] = [];
  const violations: string[] = [];
  const hooks = new Set<Hook>();
  const tamperings = new Set<{ operation: Operation; change(reply: Loose, args: Loose): void }>();
  /** Lower `most` to make short lists take several pages. */
  const paging = { most: 100 };

  const server = createServer((request, response) => {
    serve(request, response).catch((error) => {
      if (request.complete) violations.push(`${request.method} ${request.url}: ${error.stack}`);
      response.destroy();
    });
  }).listen(0, "127.0.0.1");
  // Git runs synchronously here, so a shorter idle timer could close a connection that has a request waiting.
  server.keepAliveTimeout = 0;
  await once(server, "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  function authorize(
    { token }: Logged,
    repo: Repo | undefined,
    needs: Permission | undefined,
    writes: boolean,
  ) {
    const known = token === undefined ? undefined : tokens.get(token);
    if (token !== undefined && !known) throw new GitHubError(401, "Bad credentials");
    const access = !known?.repos || known.repos.includes(repo?.name ?? "") ? known : undefined;
    if (!repo || (repo.facts.private && !access)) throw new GitHubError(404, "Not Found");
    if (writes && !known) throw new GitHubError(401, "Requires authentication");
    const level = needs && access?.[needs];
    if (
      writes
        ? level !== "write" || access?.role !== "write"
        : repo.facts.private && level === "none"
    )
      throw new GitHubError(403, "Resource not accessible by personal access token");
    if (writes && repo.facts.archived)
      throw new GitHubError(403, "Repository was archived so is read-only.");
    return { repo, role: access?.role ?? (known && "read") };
  }

  function download({ token, args }: Logged): Reply {
    if (token !== undefined) {
      violations.push("A token was sent past an asset's redirect");
      return { status: 400, bytes: Buffer.from("Only one auth mechanism allowed") };
    }
    const assets = [...repos.values()].flatMap(({ releases }) =>
      releases.flatMap((each) => each.assets),
    );
    const bytes = assets.find(({ id }) => `${id}` === args.id)?.bytes;
    return { status: bytes ? 200 : 404, bytes };
  }

  /** GraphQL refuses with status 200. */
  function markReady(logged: Logged): Reply {
    const found = findPullToMarkReady([...repos.values()], logged.args);
    try {
      authorize(logged, found?.repo, "pull_requests", true);
      if (found?.pull.state !== "open") throw new GitHubError(422, "Pull request is closed");
    } catch (error) {
      if (!(error instanceof GitHubError)) throw error;
      const { status, message } = error;
      if (status === 401) return { status, json: { message } };
      const type = { 403: "FORBIDDEN", 404: "NOT_FOUND" }[status] ?? "UNPROCESSABLE";
      return {
        status: 200,
        json: { data: { markPullRequestReadyForReview: null }, errors: [{ type, message }] },
      };
    }
    found.pull.draft = false;
    const pullRequest = { id: found.id, number: found.pull.number, isDraft: false };
    return {
      status: 200,
      json: { data: { markPullRequestReadyForReview: { clientMutationId: null, pullRequest } } },
    };
  }

  function answer(route: (typeof ROUTES)[0], logged: Logged, request: IncomingMessage): Reply {
    const { operation, args } = logged;
    const [needs, writes] = [permissionFor(operation), route.method !== "GET"];
    const headers: Record<string, string> = {
      "x-accepted-github-permissions": `${needs ?? "metadata"}=${writes ? "write" : "read"}`,
    };
    function page<T>(items: T[]) {
      const [size, number] = [
        Math.min(Number(args.per_page ?? 30), paging.most),
        Number(args.page ?? 1),
      ];
      const next = new URL(request.url ?? "", url);
      next.searchParams.set("page", `${number + 1}`);
      if (number * size < items.length) headers.link = `<${next}>; rel="next"`;
      return items.slice((number - 1) * size, number * size);
    }
    let reply: Reply;
    try {
      const { repo, role } = authorize(logged, repos.get(logged.repo ?? ""), needs, writes);
      if (
        /^git\/|get-commit/.test(operation) &&
        !repo.git.ref(`heads/${repo.facts.default_branch}`)
      )
        throw new GitHubError(409, "Git Repository is empty.");
      const handle: (call: Call) => unknown = OPERATIONS[operation as keyof typeof OPERATIONS];
      const result = handle({ repo, role, args, page, accept: request.headers.accept ?? "" });
      const status = route.method === "POST" ? 201 : 200;
      reply = result instanceof Special ? result.reply : { status, json: result };
    } catch (error) {
      if (!(error instanceof GitHubError)) throw error;
      const { status, message, errors } = error;
      reply = {
        status,
        json: { message, errors, documentation_url: "https://github.invalid/docs" },
      };
    }
    const tamperWith = (content: Loose) => {
      for (const each of tamperings)
        if (each.operation === operation && reply.status < 300) each.change(content, args);
      return content;
    };
    if (reply.json === undefined) return tamperWith(reply) as Reply;

    const schema = route.reply(reply.status) ?? (reply.status >= 400 ? ERROR_SCHEMA : undefined);
    if (!schema) throw new Error(`${operation} has no reply with status ${reply.status}`);
    const json = tamperWith(complete(schema, reply.json) as Loose);
    // GitHub's description has no room for the deleted fork that GitHub itself reports as null.
    const why = whyInvalid(schema, json)?.replace(/^data(\/\d+)?\/head\/repo must be object$/, "");
    if (why) violations.push(`The reply to ${operation}: ${why}`);
    if (request.headers["x-github-api-version"] !== "2022-11-28")
      for (const each of [json].flat()) delete each.merge_commit_sha;
    return { ...reply, json, headers };
  }

  function checkRequest(
    route: (typeof ROUTES)[0],
    query: URLSearchParams,
    body: Loose | undefined,
  ) {
    const complain = (why?: string) => why && violations.push(`The request ${route.id}: ${why}`);
    for (const [name, value] of query) {
      const schema = route.query.find((each) => each.name === name)?.schema;
      const typed = ["integer", "boolean"].includes(schema?.type) ? JSON.parse(value) : value;
      complain(schema ? whyInvalid(schema, typed) : `unknown parameter ${name}`);
    }
    if (route.body) complain(whyInvalid(route.body, body ?? {}));
    for (const key of Object.keys(body ?? {}))
      if (!route.body?.properties?.[key] && key !== "draft") complain(`unknown field ${key}`);
  }

  async function runHooks(operation: Operation, after: boolean) {
    for (const hook of [...hooks]) {
      if (hook.operation !== operation || hook.after !== after || hook.times-- <= 0) continue;
      const fault = await hook.step();
      if (fault) return fault;
    }
    return undefined;
  }

  async function serve(request: IncomingMessage, response: ServerResponse) {
    const { pathname, searchParams } = new URL(request.url ?? "", url);
    const text = await readBody(request);
    const body = text ? JSON.parse(text) : undefined;
    const route = ROUTES.find(
      ({ method, pattern }) => method === request.method && pattern.test(pathname),
    );
    const other = /^\/(?<kind>graphql|storage)(\/(?<id>\d+))?$/.exec(pathname)?.groups;
    if (!route && !other) throw new Error("The stand-in does not serve this");
    if (route) checkRequest(route, searchParams, body);
    const inPath = Object.entries(route?.pattern.exec(pathname)?.groups ?? { id: other?.id ?? "" });
    const { owner, repo, ...params } = Object.fromEntries(
      inPath.map(([key, value]) => [key, decodeURIComponent(value)]),
    );
    const operation = (route?.id ?? other?.kind) as Operation;
    const logged: Logged = {
      operation,
      repo: route && `${owner}/${repo}`.toLowerCase(),
      args: { ...params, ...Object.fromEntries(searchParams), ...body },
      token: request.headers.authorization?.replace(/^(token|bearer) /i, ""),
    };
    requests.push(logged);

    const act = () =>
      route
        ? answer(route, logged, request)
        : operation === "graphql"
          ? markReady(logged)
          : download(logged);
    const early = await runHooks(operation, false);
    const done = early ? undefined : act();
    const fault = early ?? (await runHooks(operation, true));
    if (fault === "cut short") {
      response.writeHead(200, { "content-type": "application/json", "content-length": 100 });
      return void response.write("{", () => response.destroy());
    }
    const reply = fault === "drop" ? undefined : fault ? replyTo(fault) : done;
    if (!reply) return void response.destroy();
    logged.status = reply.status;
    response.writeHead(reply.status, {
      "content-type": reply.json ? "application/json; charset=utf-8" : "application/octet-stream",
      ...(reply.location && { location: new URL(reply.location, url).href }),
      ...reply.headers,
    });
    response.end(reply.json ? JSON.stringify(reply.json) : reply.bytes);
  }

  function undoable<T>(set: Set<T>, item: T) {
    set.add(item);
    return () => void set.delete(item);
  }

  checks.push(() =>
    expect(violations.splice(0), "What GitHub would not accept or send").toEqual([]),
  );
  cleanups.push(async () => {
    server.close().closeAllConnections();
    await rm(folder, { recursive: true, force: true });
  });

  return {
    ...{ url, repos, tokens, requests, violations, paging },
    env: { ROVE_GITHUB_API_URL: url },

    /** Without files it is empty. The other options are the API's fields, such as `private` or `default_branch`. */
    createRepo(name: string, { files, ...facts }: { files?: Files } & Partial<Repo["facts"]> = {}) {
      const repo = createRepo(name, join(folder, randomUUID()), facts);
      repos.set(name.toLowerCase(), repo);
      if (files) repo.commit(files, { message: "First commit" });
      return repo;
    },

    /** A fine-grained token, by default with all that proposals need. `tokens.delete` revokes it. */
    createToken(access: Partial<Access> = {}) {
      const token = `github_pat_${randomBytes(24).toString("hex")}`;
      tokens.set(token, {
        contents: "write",
        pull_requests: "write",
        actions: "read",
        role: "write",
        ...access,
      });
      return token;
    },

    /** With `after`, the request takes effect first. Gives its undoing. */
    fail: (operation: Operation, fault: Fault, { times = 1, after = false } = {}) =>
      undoable(hooks, { operation, after, times, step: () => fault }),

    /** Holds the next such request, before or after its effect, until `release` or `drop`. */
    hold(operation: Operation, { after = false } = {}) {
      const reached = Promise.withResolvers<void>();
      const freed = Promise.withResolvers<Fault | undefined>();
      const step = () => {
        reached.resolve();
        return freed.promise;
      };
      hooks.add({ operation, after, times: 1, step });
      return {
        reached: reached.promise,
        release: () => freed.resolve(undefined),
        drop: () => freed.resolve("drop"),
      };
    },

    /** Changes each successful reply in place, for a lie that no stored fact can tell. Raw media is `{bytes}`. Gives its undoing. */
    tamper: (operation: Operation, change: (reply: Loose, args: Loose) => void) =>
      undoable(tamperings, { operation, change }),

    /** Posts a signed event, and gives the status. It tells of the repository's newest pull request, release or run. */
    async sendWebhook(
      to: string,
      options: {
        secret: string;
        repo: Repo;
        event: string;
        action?: string;
        payload?: Loose;
        delivery?: string;
      },
    ) {
      const { secret, repo, event, action, payload, delivery = randomUUID() } = options;
      const [pull, [release], [run]] = [repo.pulls.at(-1), repo.releases, repo.runs];
      const body = JSON.stringify({
        ...{ action, repository: showRepo(repo.name, repo.facts), sender: { login: "maintainer" } },
        ...(event === "pull_request" &&
          pull && { number: pull.number, pull_request: showPull(repo, pull) }),
        ...(event === "release" && release && { release: showRelease(repo, release) }),
        ...(event === "workflow_run" && run && { workflow_run: showRun(repo, run) }),
        ...payload,
      });
      const signature = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
      const headers = {
        ...{ "content-type": "application/json", "x-hub-signature-256": signature },
        ...{ "x-github-event": event, "x-github-delivery": delivery },
      };
      const response = await fetch(to, { method: "POST", headers, body });
      await response.arrayBuffer();
      return response.status;
    },
  };
}
