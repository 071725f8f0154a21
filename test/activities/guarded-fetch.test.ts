import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import * as fc from "fast-check";
import { afterAll, beforeEach, expect, test, vi } from "vitest";
import { whyRefused } from "../../activities/addresses.ts";
import {
  AddressRefused,
  createGuardedFetch,
  surelyNotSent,
} from "../../activities/guarded-fetch.ts";
import { parseSettings } from "../../core/settings.ts";

const rulesOf = (ROVE_URL, hosts = "", ownPorts = [3000]) => ({
  settings: parseSettings({ ROVE_URL, ROVE_ALLOWED_PRIVATE_HOSTS: hosts }),
  ownPorts,
});
const hosted = (hosts?) => rulesOf("https://rove.example.com", hosts);
const local = (hosts?, ownPorts?) => rulesOf("http://localhost:3000", hosts, ownPorts);

// Other addresses meet only the pure check. Every connection goes to this listener.
let connections = 0;
let endStream = () => {};
const server = createServer(async (request, response) => {
  const body = await text(request);
  if (request.url === "/moved") response.writeHead(307, { location: "/new?token=hush" }).end();
  else if (request.url === "/drop") request.socket.destroy();
  else if (request.url === "/empty") response.writeHead(204).end();
  else if (request.url === "/stream") {
    response.write("first");
    endStream = () => response.end("last");
  } else response.end(JSON.stringify([request.headers.host, request.headers.authorization, body]));
}).on("connection", () => connections++);
await once(server.listen(0, "127.0.0.1"), "listening");
const { port } = server.address();
const origin = `http://127.0.0.1:${port}`;
const resolve = async () => ["127.0.0.1"];
const failure = (promise) =>
  promise.then(
    () => expect.unreachable(),
    (error) => error,
  );

beforeEach(() => {
  connections = 0;
});
afterAll(() => server.close());

test("no address that is not public passes, written out or as one DNS answer among good ones", () => {
  const addresses = `0.0.0.0 10.1.2.3 100.64.0.1 127.9.9.9 169.254.1.1 172.31.0.1 192.0.0.8 192.0.2.1
    192.168.0.1 198.19.0.1 198.51.100.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::a00:1
    ::ffff:10.0.0.1 ::ffff:7f00:1 ::ffff:0:a00:1 64:ff9b::a00:1 64:ff9b::7f00:1 64:ff9b:1::1 100::1
    2001::1 2001:2::1 2001:db8::1 2002:a00:1:: 3fff::1 4000::1 fd00::1 fe80::1 fec0::1 ff02::1`;
  for (const address of addresses.split(/\s+/)) {
    const host = address.includes(":") ? `[${address}]` : address;
    expect(whyRefused(`https://${host}/`, hosted()), address).toMatch(/not a public address/);
    expect(whyRefused("https://a.test/", hosted(), ["8.8.8.8", address]), address).toContain(
      address,
    );
  }
  expect(whyRefused("https://a.test/", hosted(), ["fe80::1%eth0"])).toMatch(/link-local/);
  expect(whyRefused("https://a.test:8443/", hosted(), ["10.0.0.5"])).toBe(
    "a.test leads to 10.0.0.5, which is not a public address (private). To allow it, add a.test:8443 to ROVE_ALLOWED_PRIVATE_HOSTS.",
  );
  const good = ["8.8.8.8", "2606:4700::1", "::ffff:8.8.8.8", "64:ff9b::808:808"];
  expect(whyRefused("https://a.test/", hosted(), good)).toBeUndefined();
});

test("every spelling of an IPv4 address is judged alike", async () => {
  const property = fc.property(fc.ipV4(), (address) => {
    const bytes = address.split(".").map(Number);
    const number = bytes.reduce((sum, byte) => sum * 256 + byte);
    const octal = bytes.map((byte) => `0${byte.toString(8)}`).join(".");
    const spellings = [
      address,
      `${address}.`,
      number,
      `0x${number.toString(16)}`,
      octal,
      `[::ffff:${address}]`,
    ];
    const verdicts = spellings.map((host) => !whyRefused(`https://${host}/`, hosted()));
    expect(new Set(verdicts).size).toBe(1);
  });
  await fc.assert(property, { seed: 5 });
});

test.each([
  ["http://a.test/", hosted(), /Use HTTPS/],
  ["http://8.8.8.8/", local(), /Use HTTPS/],
  ["https://me:pw@a.test/", hosted("a.test"), /user name/],
  ["file:///etc/hosts", local(), /must be a URL/],
  ["a.test", local(), /must be a URL/],
  ["https://LOCALHOST./", hosted(), /loopback/],
  ["http://app.localhost:3000/", local(), /Rove's own/],
  ["http://[::ffff:127.0.0.2]:3000/", local(), /Rove's own/],
  ["http://0.0.0.0:3000/", local("0.0.0.0"), /Rove's own/],
  ["http://localhost:3000/", hosted("localhost:3000"), /Rove's own/],
  ["https://10.0.0.5/", hosted("10.0.0.5:80"), /private/],
  ["http://sub.wiki.test/", hosted("wiki.test"), /Use HTTPS/],
  ["http://localhost:3001/", local(), /^allowed/],
  ["http://localhost:3001/", hosted("localhost:3001"), /^allowed/],
  ["https://10.0.0.5/", hosted("10.0.0.5:443"), /^allowed/],
  ["http://Wiki.Test.:81/", hosted("wiki.test"), /^allowed/],
  ["http://[fd00::5]/", hosted("[fd00:0::5]:80"), /^allowed/],
])("case %#: %s is judged with no DNS", (url, rules, verdict) => {
  expect(whyRefused(url, rules) ?? "allowed").toMatch(verdict);
});

test("a request goes to the address that was checked, once resolved, past any proxy", async () => {
  vi.stubEnv("HTTP_PROXY", origin);
  const counted = vi.fn(resolve);
  const answer = await createGuardedFetch({ ...hosted("wiki.test"), resolve: counted })(
    `http://wiki.test:${port}/`,
    {
      method: "POST",
      headers: new Headers({ authorization: "Bearer t" }),
      body: new URLSearchParams({ a: "b" }),
    },
  );
  vi.unstubAllEnvs();
  expect(answer).toBeInstanceOf(Response);
  expect(await answer.json()).toEqual([`wiki.test:${port}`, "Bearer t", "a=b"]);
  expect(counted).toHaveBeenCalledTimes(1);
});

test("a refused address is never connected to", async () => {
  for (const [rules, url] of [
    [hosted(), `https://a.test:${port}/`],
    [hosted(), origin],
    [local("a.test", [port]), `http://a.test:${port}/`],
  ]) {
    const error = await failure(createGuardedFetch({ ...rules, resolve })(url));
    expect(error).toBeInstanceOf(AddressRefused);
    expect([error.status, surelyNotSent(error)]).toEqual([400, true]);
  }
  expect(connections).toBe(0);
});

test("an answer streams, and no request reuses a connection", async () => {
  const fetch = createGuardedFetch(local());
  expect((await fetch(`${origin}/empty`)).status).toBe(204);
  const reader = (await fetch(`${origin}/stream`)).body
    .pipeThrough(new TextDecoderStream())
    .getReader();
  expect((await reader.read()).value).toBe("first");
  endStream();
  expect((await reader.read()).value).toBe("last");
  expect(connections).toBe(2);
});

test("a redirect or a dropped connection may have followed an effect", async () => {
  const post = (path) => failure(createGuardedFetch(local())(origin + path, { method: "POST" }));
  const [moved, dropped] = [await post("/moved"), await post("/drop")];
  expect(moved).toBeInstanceOf(AddressRefused);
  expect(moved.message).toContain(`a redirect to ${origin}/new, and`);
  expect([surelyNotSent(moved), surelyNotSent(dropped), connections]).toEqual([false, false, 2]);
});

test("a failure before the connection stands says why, and surely sent nothing", async () => {
  const closed = createServer();
  await once(closed.listen(0, "127.0.0.1"), "listening");
  const closedPort = closed.address().port;
  await once(closed.close(), "close");
  const unknown = () => Promise.reject(Object.assign(new Error(), { code: "ENOTFOUND" }));
  for (const [url, resolver, init, cause] of [
    [`http://127.0.0.1:${closedPort}/`, resolve, {}, /connection was refused/],
    [`https://a.test:${port}/`, resolve, {}, /TLS handshake failed/],
    [`https://a.test:${port}/`, unknown, {}, /could not be looked up/],
    [origin, resolve, { headers: { authorization: "hu\nsh" } }, /could not be made\.$/],
    [
      `https://a.test:${port}/`,
      () => new Promise(() => {}),
      { signal: AbortSignal.timeout(50) },
      /in time/,
    ],
  ]) {
    const error = await failure(createGuardedFetch({ ...local(), resolve: resolver })(url, init));
    expect(error.message).toMatch(cause);
    expect(surelyNotSent(new Error("wrapped", { cause: error }))).toBe(true);
  }
});
