import { join } from "node:path";
import { expect, test } from "vitest";
import { buildApp } from "../../api/app.ts";
import { parseSettings } from "../../core/settings.ts";
import { DIST, SECRET, signIn, startRove } from "../support/rove.ts";

const rove = await startRove();
const cookie = await signIn(rove.url);

// The table comes from a second app that is never started; the requests go to the real one.
const buildUnstarted = () =>
  buildApp({
    settings: parseSettings({}),
    db: {},
    keys: { secret: SECRET },
    temporalUiUrl: rove.url,
    webRoot: join(DIST, "web"),
  });
const { routeTable } = await (await buildUnstarted()).ready();

const OPEN = [
  "GET /*",
  "GET /api/auth/methods",
  "GET /api/auth/sso/callback",
  "GET /api/auth/sso/start",
  "GET /api/setup",
  "GET /health",
  "GET /ready",
  "HEAD /*",
  "HEAD /health",
  "HEAD /ready",
  "POST /api/auth/device/code",
  "POST /api/auth/device/token",
  "POST /api/auth/invitation",
  "POST /api/auth/invitation/accept",
  "POST /api/auth/sign-in/email",
  "POST /api/channels/:id/events",
  "POST /api/recover",
  "POST /api/setup",
];

function request({ method, url }, headers = {}) {
  return fetch(rove.url + url.replace(/:\w+|\*/g, crypto.randomUUID()), {
    method,
    headers,
    redirect: "manual",
  });
}

test("only health, setup, sign-in, recovery and the web app's files are open", async () => {
  const reachable = [];
  for (const route of routeTable) {
    const statuses = [];
    for (const headers of [
      {},
      { authorization: "Bearer rove_wrong" },
      { cookie: `${cookie.slice(0, -9)}AAAAAA%3D` },
    ]) {
      statuses.push((await request(route, headers)).status);
    }
    if (statuses.some((status) => status !== 401)) reachable.push(`${route.method} ${route.url}`);
  }
  expect(reachable.sort()).toEqual(OPEN);
  expect(routeTable.map(({ url }) => url)).toEqual(
    expect.arrayContaining(["/temporal/*", "/tap", "/api/openapi.json"]),
  );
});

test("a route that does not say who may call it cannot be added", async () => {
  const app = await buildUnstarted();
  expect(() => app.get("/api/forgotten", () => "open")).toThrow("does not declare who may call it");
});

test("no write is taken from another origin, or with the cookie and no Origin", async () => {
  for (const route of routeTable.filter(({ method }) => method !== "GET" && method !== "HEAD")) {
    const name = `${route.method} ${route.url}`;
    for (const origin of ["https://elsewhere.example", "null", "http://localhost:1"]) {
      expect((await request(route, { cookie, origin })).status, name).toBe(403);
    }
    if (route.access !== "open") expect((await request(route, { cookie })).status, name).toBe(403);
  }
});

test("the OpenAPI document describes every route but the web app's and Temporal's", async () => {
  const { paths } = await (await rove.api.open("getOpenApi")).json();
  const described = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map(
      (method) => `${method.toUpperCase()} ${path.replace(/{(\w+)}/g, ":$1")}`,
    ),
  );
  const served = routeTable.filter(
    ({ method, url }) => method !== "HEAD" && url !== "/*" && !url.startsWith("/temporal"),
  );
  expect(described.sort()).toEqual(served.map(({ method, url }) => `${method} ${url}`).sort());
  expect(
    paths["/api/conversations/{id}/messages"].post.requestBody.content["application/json"].schema
      .required,
  ).toEqual(["text"]);
});

test("the library's own sign-up and account routes are not served", async () => {
  for (const path of ["sign-up/email", "update-user", "reset-password"]) {
    expect(
      (await request({ method: "POST", url: `/api/auth/${path}` }, { cookie, origin: rove.url }))
        .status,
    ).toBe(404);
  }
});

test("pages and the API carry a strict content security policy", async () => {
  for (const url of ["/", "/c/anything", "/api/me"]) {
    const policy = (await request({ method: "GET", url })).headers.get("content-security-policy");
    expect(policy).toMatch(
      /default-src 'none'.*frame-ancestors 'none'.*script-src 'self'.*img-src 'self'/,
    );
    expect(policy).not.toMatch(/unsafe|\*|data:/);
  }
});

test("the Temporal UI and admin routes are for admins only", async () => {
  const ui = { method: "GET", url: "/temporal/api/v1/namespaces" };
  expect(await (await request(ui, { cookie })).text()).toContain('"default"');
  await rove.sql("update people set role = 'approver'");
  for (const route of routeTable.filter(({ access }) => access === "admin")) {
    expect((await request(route, { cookie, origin: rove.url })).status, route.url).toBe(403);
  }
  expect((await request(ui, { cookie })).status).toBe(403);
});
