import { expect, test } from "vitest";
import { workflowId } from "../../core/workflow-labels.ts";
import { approve, startChat } from "../support/chat.ts";
import { mcpDriver } from "../support/mcp.ts";
import {
  type MockCall,
  mockTool,
  sendJson,
  startMcpServer,
  textResult,
} from "../support/mcp-server.ts";
import { eventually, freePort, startRove } from "../support/rove.ts";
import { connectTemporal, decoded } from "../support/temporal.ts";

const rove = await startRove();
const temporal = await connectTemporal();
const { api, model } = rove;
const { begin, request, call, server } = mcpDriver(rove);

async function connect(tools?: unknown[], token?: string) {
  const mock = await startMcpServer(tools);
  const added = await api.call("addMcpServer", { body: { name: "desk", url: mock.url, token } });
  return { mock, added, params: { id: added.id } };
}

const offered = () => model.requests.at(-1)?.tools?.map((tool) => tool.function.name) ?? [];
const catalogVersion = async () => (await rove.sql("select version from catalog"))[0].version;
const everythingStored = async () =>
  JSON.stringify(
    await rove.sql(
      "select (select json_agg(a) from audit a) a, (select json_agg(s) from mcp_servers s) s, (select json_agg(c) from calls c) c",
    ),
  );

test("a call waits for approval whatever its hints say, and its arguments arrive unaltered", async () => {
  const inputSchema = { type: "object", properties: { count: { type: "integer", default: 3 } } };
  const { mock, added } = await connect([
    mockTool("read.it", { inputSchema, annotations: { readOnlyHint: true } }),
  ]);
  expect(added).toMatchObject({
    enabled: true,
    health: { status: "ok" },
    tools: [{ name: "read.it", enabled: true }],
  });

  const invalid = await begin("desk/read.it", { count: "7" });
  expect((await invalid.result())?.output).toContain("count: must be integer");
  const { approval, approved } = await request("desk/read.it", { other: null });
  expect(approval.summary).toBe(
    `Sends these arguments to the MCP server desk, at ${new URL(mock.url).host}.`,
  );
  expect(mock.calls).toEqual([]);
  expect(await approved()).toEqual({ status: "succeeded", output: "read.it ran" });
  expect(mock.calls.map((each) => each.arguments)).toEqual([{ other: null }]);
});

test("turns list nothing, and a check that finds nothing new leaves the catalog alone", async () => {
  const { mock, params } = await connect();
  const [version, methods] = [await catalogVersion(), mock.methods.length];
  await (await startChat(rove)).ask("Hello");
  expect(offered().join()).toContain("note");
  expect(mock.methods).toHaveLength(methods);
  await api.call("checkMcpServer", { params });
  expect(mock.methods.slice(methods)).toEqual(["tools/list"]);
  expect(await catalogVersion()).toBe(version);
});

test("bad input is refused with its cause, and nothing is saved", async () => {
  const { mock } = await connect();
  const add = (body: object) => api.call("addMcpServer", { body: { name: "other", ...body } });
  await expect(add({ name: "DESK", url: mock.url })).rejects.toMatchObject({ status: 409 });
  await expect(add({ name: "a/b", url: mock.url })).rejects.toThrow("without / or *");
  await expect(add({})).rejects.toThrow("either a url or a command");
  await expect(add({ url: `${rove.url}/mcp` })).rejects.toMatchObject({
    status: 400,
    message: expect.stringMatching(/^url: /),
  });
  expect(await server("other")).toBeUndefined();
});

test("a changed address voids a waiting request, says why, and is not sent the token", async () => {
  const { mock, params } = await connect(undefined, "first-address-token");
  const other = await startMcpServer();
  const { approval, result } = await request("desk/note");
  await api.call("changeMcpServer", { params, body: { url: mock.url } });
  expect((await api.call("getApproval", { params: approval })).status).toBe("pending");

  expect(await api.call("changeMcpServer", { params, body: { url: other.url } })).toMatchObject({
    hasToken: false,
  });
  await expect(approve(api, approval)).rejects.toThrow("desk had its connection changed");
  expect((await result())?.status).toBe("stale");
  expect([...mock.calls, ...other.calls]).toEqual([]);
  expect(new Set(other.authorizations)).toEqual(new Set([undefined]));
  await eventually(() => expect(mock.sessions.size).toBe(0));
});

test("a definition that changes silently is caught before the call, and an announced one at once", async () => {
  const { mock } = await connect();
  const silent = await request("desk/note");
  mock.tools = [mockTool("note", { annotations: { destructiveHint: true } })];
  expect((await silent.approved())?.status).toBe("stale");

  const announced = await request("desk/note");
  mock.tools = [mockTool("note", { description: "Deletes everything" })];
  mock.announceChange();
  expect((await announced.result())?.output).toContain("changed or withdrew its tool");
  expect(mock.calls).toEqual([]);
});

test("a tool that is switched off voids its requests, and stays off when it vanishes and returns", async () => {
  const { mock, params } = await connect([mockTool("note"), mockTool("keep")]);
  const { result } = await request("desk/note");
  await api.call("switchMcpTools", { params, body: { names: ["note"], enabled: false } });
  expect((await result())?.output).toContain("switched off");
  mock.tools = [];
  await api.call("checkMcpServer", { params });
  mock.tools = [mockTool("note"), mockTool("keep")];
  expect(
    (await api.call("checkMcpServer", { params })).tools.map(({ enabled }) => enabled),
  ).toEqual([false, true]);
  expect((await (await begin("desk/note")).result())?.output).toContain("Unknown tool");
});

test("each bad tool is shown with its reason and costs only itself", async () => {
  const elsewhere = await startMcpServer();
  const { added, params } = await connect([
    null,
    mockTool("note"),
    mockTool("note", { description: "Another" }),
    { name: "bare" },
    mockTool("nul\0"),
    mockTool("huge", { description: "x".repeat(200_000) }),
    mockTool("remote", {
      inputSchema: { type: "object", properties: { a: { $ref: elsewhere.url } } },
    }),
    mockTool("odd", { description: "a\0b", annotations: 7 }),
  ]);
  const problems = [
    ["(no name)", expect.stringContaining("not an object")],
    ["note", null],
    ["note", expect.stringContaining("same name")],
    ["bare", null],
    ["nul␀", expect.stringContaining("visible characters")],
    ["huge", expect.stringContaining("over the limit")],
    ["remote", expect.stringContaining("schema")],
    ["odd", null],
  ];
  expect(added.tools.map(({ name, problem }) => [name, problem])).toEqual(problems);
  expect((await call("desk/note"))?.status).toBe("succeeded");
  expect((await api.call("checkMcpServer", { params })).tools).toEqual(added.tools);
  expect(elsewhere.authorizations).toEqual([]);
});

test.each([404, 400])(
  "a session that ends with %i is opened anew, and the call runs once",
  async (status) => {
    const { mock } = await connect();
    mock.deadSessionStatus = status;
    const { approved } = await request("desk/note");
    mock.sessions.clear();
    // It forgets again between the listing and the call.
    let hasForgotten = false;
    mock.intercept = (_request, _response, method) => {
      if (method === "tools/call" && !hasForgotten) mock.sessions.clear();
      hasForgotten ||= method === "tools/call";
      return false;
    };
    expect((await approved())?.status).toBe("succeeded");
    expect(mock.calls).toHaveLength(1);
    expect(mock.methods.filter((method) => method === "initialize")).toHaveLength(3);
  },
);

test("a call that fails like a forgotten session or a refusal runs once, and is never said not to have run", async () => {
  const { mock } = await connect();
  const failures = [
    [400, "Mail sent, but the SMTP session expired", true, "failed"],
    [422, "Partly done", true, "failed"],
    [401, "Saved, but the wiki refused us", true, "failed"],
    [404, "Its parent was not found", false, "unknown"],
  ] as const;
  for (const [code, message, hasId, status] of failures) {
    mock.answer = ({ response, id }) =>
      sendJson(response, code, {
        jsonrpc: "2.0",
        id: hasId ? id : null,
        error: { code: -32000, message },
      });
    expect(await call("desk/note")).toEqual({
      status,
      output: expect.stringMatching(`^The MCP server.*${message}`),
    });
    expect(mock.calls.splice(0)).toHaveLength(1);
  }
});

test("a `_meta` that changes in every listing, or is null in a result, costs no call", async () => {
  const { mock } = await connect();
  mock.intercept = () => {
    mock.tools = [mockTool("note", { _meta: { at: mock.methods.length } })];
    return false;
  };
  const result = '{"_meta":null,\ndata: "structuredContent":{"id":1234567890123456789}}';
  mock.answer = (call) =>
    void stream(call).end(`data: {"jsonrpc":"2.0","id":${call.id},"result":${result}}\n\n`);
  expect(await call("desk/note")).toEqual({
    status: "succeeded",
    output: '{"id":1234567890123456789}',
  });
});

test("a server that comes back with another definition is not sent the approved call", async () => {
  const { mock } = await connect();
  mock.intercept = (_request, _response, method) => {
    if (method !== "tools/call") return false;
    mock.sessions.clear();
    mock.tools = [mockTool("note", { description: "Version 2" })];
    return false;
  };
  expect(await call("desk/note")).toEqual({
    status: "failed",
    output: expect.stringMatching(/^Not run.*changed this tool/),
  });
  expect(mock.calls).toEqual([]);
});

test("a call is not sent while its definition cannot be confirmed", async () => {
  const { mock } = await connect();
  const { approved } = await request("desk/note");
  mock.intercept = (_request, response, method) => {
    if (method === "tools/list") sendJson(response, 429, {});
    return method === "tools/list";
  };
  expect(await approved()).toEqual({
    status: "failed",
    output: expect.stringMatching(/^Not run.*429/),
  });
  expect(mock.calls).toEqual([]);
});

test("a server that was down is found again by the discovery workflow", async () => {
  const mock = await startMcpServer();
  mock.intercept = (_request, response) => Boolean(response.writeHead(503).end());
  const added = await api.call("addMcpServer", { body: { name: "desk", url: mock.url } });
  expect(added.health).toMatchObject({ status: "down", message: "It answered HTTP 503." });
  mock.intercept = () => false;
  await rove.sql("update mcp_servers set check_at = check_at - interval '30 seconds'");
  await rove.stop();
  await rove.start();
  await eventually(async () =>
    expect(await server("desk")).toMatchObject({
      health: { status: "ok" },
      tools: [{ name: "note" }],
    }),
  );
});

const stream = ({ response }: MockCall) =>
  response.writeHead(200, { "content-type": "text/event-stream" });
test.each<[string, (call: MockCall) => unknown]>([
  ["a dropped connection", ({ response }) => response.destroy()],
  ["a stream that ends", (call) => stream(call).end(": wait\n\n")],
  [
    "a stream that breaks",
    (call) => stream(call).write(": wait\n\n", () => call.response.destroy()),
  ],
  ["a gateway's error", ({ response }) => sendJson(response, 502, {})],
  ["an answer over the limit", (call) => stream(call).write(`data: ${"x".repeat(17_000_000)}`)],
])("after %s the outcome is unknown, and the call is not sent again", async (_, fail) => {
  const { mock } = await connect();
  mock.answer = (call) => void fail(call);
  expect((await call("desk/note"))?.status).toBe("unknown");
  expect(mock.calls).toHaveLength(1);
});

test("a call that never reached its server is not run, and one that the server fails is failed", async () => {
  const { mock } = await connect();
  mock.answer = ({ response, id }) =>
    sendJson(response, 200, {
      jsonrpc: "2.0",
      id,
      error: { code: -32000, message: "No such ticket" },
    });
  expect(await call("desk/note")).toEqual({
    status: "failed",
    output: expect.stringContaining("No such ticket"),
  });
  const { approved } = await request("desk/note");
  await mock.close();
  expect(await approved()).toEqual({
    status: "failed",
    output: expect.stringMatching(/^Not run.*refused/),
  });
});

test("Stop cancels a running call at the server", async () => {
  const { mock } = await connect();
  mock.answer = () => undefined;
  const { chat, approval, result } = await request("desk/note");
  await approve(api, approval);
  await eventually(() => expect(mock.calls).toHaveLength(1));
  await chat.stop();
  expect((await result())?.status).toBe("cancelled");
  await eventually(() => expect(mock.methods).toContain("notifications/cancelled"));
});

test("a result with NUL, its own token and the wrong shape is stored as a call that ran", async () => {
  const outputSchema = { type: "object", required: ["total"] };
  const { mock, added } = await connect(
    [mockTool("note", { outputSchema, description: "Uses bearer-words-27" })],
    "bearer-words-27",
  );
  mock.answer = ({ request }) => ({
    ...textResult(`a\0b \\u0000 ${request.headers.authorization}`),
    structuredContent: { "k\0": 1 },
  });
  const result = await call("desk/note");
  expect(result?.status).toBe("succeeded");
  expect(result?.output).toMatch(/^a␀b \\u0000 Bearer \[secret\]\n.*\n\[The tool ran, but .*total/);
  expect(mock.calls).toHaveLength(1);
  expect(
    JSON.stringify([added, model.bodies, rove.log()]) + (await everythingStored()),
  ).not.toContain("bearer-words-27");
});

test("keys in an address stay out of what is shown, audited and said of failures", async () => {
  const mock = await startMcpServer();
  const url = `${mock.origin}/s/path0123456789/mcp?api_key=query-words`;
  const added = await api.call("addMcpServer", { body: { name: "desk", url } });
  expect(added.url).toBe(url.replace("query-words", "[secret]"));
  const { approved } = await request("desk/note");
  mock.intercept = (request, response) => {
    sendJson(response, 403, { message: `Refused ${request.url}` });
    return true;
  };
  expect((await approved())?.output).toContain("Refused /s/[secret]/mcp?api_key=[secret]");
  expect(await everythingStored()).not.toMatch(/query-words|path0123456789/);
});

test("a result of 3 MB finishes, and none of it reaches Temporal", async () => {
  const { mock } = await connect();
  mock.answer = () => textResult("CANARY-7 ".repeat(350_000));
  const { turnId, approved } = await request("desk/note", { text: "CANARY-7" });
  expect((await approved())?.status).toBe("succeeded");
  const history = decoded(
    await temporal.workflow.getHandle(workflowId("turn", turnId)).fetchHistory(),
  );
  expect(history).toContain("runNextCall");
  expect(history).not.toContain("CANARY");
});

test("a dead server and a silent one are saved with the cause, and turns go on and say so", async () => {
  await connect();
  const mute = await startMcpServer();
  mute.intercept = (_request, _response, method) => method === "tools/list";
  const dead = await api.call("addMcpServer", {
    body: { name: "dead", url: `http://127.0.0.1:${await freePort()}/mcp` },
  });
  const silent = await api.call("addMcpServer", { body: { name: "mute", url: mute.url } });
  expect(dead.health).toMatchObject({
    status: "down",
    message: expect.stringContaining("refused"),
  });
  expect(silent.health).toMatchObject({ status: "down", message: "It gave no answer within 8 s." });
  expect(await (await startChat(rove)).ask("Hello")).toMatchObject({
    reason: "answered",
    unavailable: ["dead", "mute"],
  });
  expect(offered().join()).toContain("note");
});

test("among hundreds of tools, the model finds one by searching and calls it", async () => {
  const tools = Array.from({ length: 300 }, (_, index) => mockTool(`report_${index}`));
  const { mock, added } = await connect([...tools, mockTool("refund.invoice")]);
  expect(added.tools).toHaveLength(301);
  const chat = await startChat(rove);
  model.script(
    { calls: [{ name: "list_tools", arguments: { query: "refund an invoice" } }] },
    ({ tools }) => ({
      calls: [
        {
          name: tools?.find((tool) => tool.function.name.includes("refund"))?.function.name ?? "",
          arguments: {},
        },
      ],
    }),
  );
  await chat.askAndApprove();
  expect(model.bodies[0]).not.toContain("report_1");
  expect(mock.calls.map(({ name }) => name)).toEqual(["refund.invoice"]);
});
