import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import { serverAt } from "../../cli/connect.ts";
import { pathOutside } from "../../cli/laptop/path.ts";

test("the laptop's server inherits no folder of programs that a project brings", async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("HOME", "/people/me");
  vi.stubEnv("PATH", "bin::/people/me/app/.venv/bin:/people/me/bin:/tools");
  expect(await pathOutside("/people/me/app")).toBe("/people/me/bin:/tools");
  for (const folder of ["/people/me", "/"])
    expect(await pathOutside(folder)).toBe("/people/me/app/.venv/bin:/people/me/bin:/tools");
});

test("whatever takes the port of a dead laptop's server is sent nothing", async () => {
  const heard = [];
  const listener = createServer((request, response) => {
    heard.push(request.headers.authorization);
    response.end("{}");
  });
  onTestFinished(() => void listener.close());
  await once(listener.listen(0, "127.0.0.1"), "listening");
  let isAlive = true;
  const origin = `http://127.0.0.1:${listener.address().port}`;
  const server = serverAt({ origin, isThere: () => isAlive }, "token");
  await server.call("getMe");
  isAlive = false;
  await expect(server.call("getMe")).rejects.toThrow("it has stopped");
  await expect(server.open("getMe")).rejects.toThrow("it has stopped");
  expect(heard).toEqual(["Bearer token"]);
});
