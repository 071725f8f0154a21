/**
 * Railway's sandbox API and its exec bridge, for the real SDK. A machine is a bubblewrap with no
 * network in which commands really run as root, so it needs a test run by root.
 */
import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chmodSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { type WebSocket, WebSocketServer } from "ws";
import { checks, cleanups } from "./rove.ts";

export const RAILWAY_TOKEN = "railway-project-token-7391";
const ENVIRONMENT = "environment-1";
const [STDOUT, STDIN, STDERR] = [1, 2, 3];
const CHUNK_BYTES = 16_384;
const MAX_MESSAGE_BYTES = 32_768;

type Machine = { info: Record<string, unknown>; folder: string; running: Set<ChildProcess> };

type Faults = {
  /** Replaces what Railway reports of a new machine. */
  reported?: object;
  /** Shell scripts in place of a new machine's programs. */
  programs?: Record<string, string>;
  /** How many times each field of the API answers 500. */
  failing?: Record<string, number>;
  /** Which connections to the bridge, counted from 1, are cut and when. */
  cuts?: Record<number, "hello" | "first input" | "first output">;
};

export async function startRailway() {
  const root = mkdtempSync(join(tmpdir(), "rove-railway-"));
  const tokens = new Map<string, Machine>();
  const violations: string[] = [];
  const railway = {
    faults: {} as Faults,
    machines: [] as Machine[],
    /** The bodies of requests, and the frames sent to machines. */
    received: [] as string[],
    connections: 0,
    alive: () => railway.machines.filter(({ info }) => info.status !== "DESTROYED"),
    /** As if nobody had touched any machine for this long. */
    idle(minutes: number) {
      for (const machine of railway.alive()) {
        const limit = Number(machine.info.idleTimeoutMinutes);
        if (limit > 0 && limit <= minutes && machine.running.size === 0) destroy(machine);
      }
    },
  };

  function insist(condition: unknown, rule: string) {
    if (condition) return;
    violations.push(rule);
    throw new Error(rule);
  }

  function destroy(machine: Machine) {
    machine.info.status = "DESTROYED";
    for (const child of machine.running) child.kill("SIGKILL");
    return machine.info;
  }

  function find(id: string) {
    const machine = railway.machines.find(({ info }) => info.id === id);
    insist(machine, `no machine ${id}`);
    return machine;
  }

  const fields = {
    sandboxCreate({
      input: { environmentId, idleTimeoutMinutes = 30, networkIsolation, ...rest },
    }) {
      insist(Object.keys(rest).length === 0, `a machine was given ${Object.keys(rest)}`);
      insist(idleTimeoutMinutes >= 1 && idleTimeoutMinutes <= 120, "idle timeout out of range");
      const id = randomUUID();
      const folder = join(root, id);
      mkdirSync(folder);
      const info = {
        ...{ id, environmentId, idleTimeoutMinutes, networkIsolation, domains: [] },
        ...{ status: "RUNNING", region: "us-west2", createdAt: new Date().toISOString() },
        ...railway.faults.reported,
      };
      railway.machines.push({ info, folder, running: new Set() });
      return info;
    },
    sandboxes: () => ({ edges: railway.alive().map(({ info }) => ({ node: info })) }),
    sandbox: ({ id }) => find(id).info,
    sandboxHeartbeat: ({ id }) => find(id).info,
    sandboxDestroy: ({ id }) => destroy(find(id)),
    generateShellToken({ input: { instanceId, kind, scope } }) {
      insist(kind === "sandbox" && scope === "shell", "a token of another kind");
      const token = randomUUID();
      tokens.set(token, find(instanceId));
      return token;
    },
  };

  const server = createServer(async (request, response) => {
    const body = await text(request);
    railway.received.push(body);
    try {
      if (request.headers["project-access-token"] !== RAILWAY_TOKEN)
        throw new Error("Not Authorized");
      const { query, variables } = JSON.parse(body);
      const field = /\{\s*(\w+)/.exec(query)[1];
      insist(request.url === "/graphql/v2" && field in fields, `an unknown field ${field}`);
      insist((variables.input ?? variables).environmentId === ENVIRONMENT, "another environment");
      if (railway.faults.failing?.[field] > 0) {
        railway.faults.failing[field]--;
        return response.writeHead(500).end();
      }
      return response.end(JSON.stringify({ data: { [field]: fields[field](variables) } }));
    } catch ({ message }) {
      return response.end(JSON.stringify({ errors: [{ message }] }));
    }
  });

  function boot(machine: Machine, command: string) {
    const programs = Object.entries(railway.faults.programs ?? {}).flatMap(([name, script]) => {
      const file = join(root, name);
      writeFileSync(file, `#!/bin/bash\n${script}\n`);
      chmodSync(file, 0o755);
      return ["--ro-bind", file, `/usr/bin/${name}`];
    });
    const system = ["/usr", "/etc", "/bin", "/sbin", "/lib", "/lib64"];
    const child = spawn("bwrap", [
      ...["--die-with-parent", "--unshare-pid", "--unshare-net", "--cap-add", "ALL", "--clearenv"],
      ...system.flatMap((path) => ["--ro-bind-try", path, path]),
      ...["--proc", "/proc", "--dev", "/dev", "--bind", machine.folder, "/workspace", ...programs],
      ...["--setenv", "MACHINE_VARIABLE", "root's own", "/bin/sh", "-c", command],
    ]);
    machine.running.add(child);
    child.on("close", () => machine.running.delete(child)).stdin.on("error", () => {});
    return child;
  }

  function serve(socket: WebSocket, machine: Machine) {
    const cut = railway.faults.cuts?.[++railway.connections];
    const send = (type: string, data: object) => socket.send(JSON.stringify({ type, data }));
    let child: ChildProcess | undefined;
    let isEphemeral = false;
    socket.on("close", () => isEphemeral && child?.kill("SIGKILL"));
    socket.on("error", ({ message }) => violations.push(message));
    socket.on("message", (bytes: Buffer, isBinary) => {
      railway.received.push(String(bytes));
      if (socket.readyState !== socket.OPEN) return;
      if (isBinary) {
        insist(bytes[0] === STDIN && bytes.length <= CHUNK_BYTES + 1, "a bad frame of input");
        child.stdin.write(bytes.subarray(1));
        if (cut !== "first input") return send("stdin_credit", { chunks: 1 });
        // The worst case: the machine takes the cut for the end of the input.
        isEphemeral = false;
        child.stdin.end();
        return socket.close(1012);
      }
      const { type, data } = JSON.parse(String(bytes));
      if (type === "exec_hello") {
        if (cut === "hello") return socket.close(1012);
        return send("exec_capabilities", {
          version: 2,
          stdin_chunk_bytes: CHUNK_BYTES,
          stdin_chunks: 1,
        });
      }
      if (type === "stdin_close") return child.stdin.end();
      if (type === "signal") return child.kill(`SIG${data.signal}`);
      insist(type === "init_exec" && !child && !data.env, `an unexpected ${type}`);
      if (machine.info.status !== "RUNNING") return socket.close(1008);
      isEphemeral = data.ephemeral;
      child = boot(machine, data.command);
      for (const [tag, stream] of [
        [STDOUT, child.stdout],
        [STDERR, child.stderr],
      ] as const) {
        stream.on("data", (output) => {
          socket.send(Buffer.concat([Buffer.of(tag), output]));
          if (cut === "first output") socket.close(1012);
        });
      }
      child.on("close", (code) => send("exit", { exit_code: code ?? -1 }));
    });
  }

  const bridge = new WebSocketServer({ server, path: "/ws/exec", maxPayload: MAX_MESSAGE_BYTES });
  bridge.on("connection", (socket, { headers }) => {
    const [protocol, token] = headers["sec-websocket-protocol"].split(/, */);
    insist(protocol === "railway-shell" && tokens.has(token), "a bad shell token");
    serve(socket, tokens.get(token));
  });

  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  checks.push(() => {
    railway.machines.splice(0).forEach(destroy);
    Object.assign(railway, { faults: {}, received: [], connections: 0 });
    if (violations.length > 0) throw new Error(`Railway refused: ${violations.splice(0)}`);
  });
  cleanups.push(async () => {
    for (const socket of bridge.clients) socket.terminate();
    server.close().closeAllConnections();
    rmSync(root, { recursive: true, force: true });
  });
  const env = {
    RAILWAY_TOKEN,
    RAILWAY_ENVIRONMENT_ID: ENVIRONMENT,
    RAILWAY_GRAPHQL_ENDPOINT: `http://${host}/graphql/v2`,
    RAILWAY_TCP_PROXY_WS_ENDPOINT: `ws://${host}/ws/exec`,
  };
  return Object.assign(railway, { env });
}
