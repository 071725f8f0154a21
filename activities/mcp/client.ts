import { JsonObject } from "../../core/json.ts";
import { maskWith } from "../../core/masking.ts";
import type { Findings, ListedTool, McpConnection } from "../../core/mcp.ts";
import { excerpt, joinLines } from "../../core/text.ts";
import { makeCheckDue } from "../../db/mcp/checks.ts";
import type { Server } from "../../db/mcp/servers.ts";
import { possibleKeysOf, secretsOf } from "../../db/mcp/target.ts";
import { readSecrets } from "../../db/secrets.ts";
import { createGuardedFetch } from "../guarded-fetch.ts";
import { whyInvalid, whyUnusable } from "../schemas/index.ts";
import type { Basics } from "../services.ts";
import type { Result, Run } from "../tools/tool.ts";
import { deadline, Failure } from "./failure.ts";
import { httpWire } from "./http.ts";
import { type Definition, listDefinitions, readTools } from "./listing.ts";
import { renderResult } from "./render.ts";
import type { Session } from "./session.ts";
import { createSessions, patienceSeconds } from "./sessions.ts";
import { createSignIns, type SignIns } from "./sign-in.ts";
import { stdioWire } from "./stdio.ts";
import { createTokens } from "./tokens.ts";

export type McpClient = SignIns & {
  /** Throws only if the signal fires or Rove itself is at fault. */
  discover(connection: McpConnection, known: ListedTool[], signal: AbortSignal): Promise<Findings>;
  spare(connection: McpConnection): Disposable;
  call(server: Server, tool: ListedTool, input: JsonObject, run: Run): Promise<Result>;
  closeOutdated(): Promise<void>;
  close(): Promise<void>;
};

/** A call may be silent for this long. Each report of progress starts that anew, up to the second limit. */
const SILENCE_SECONDS = 300;
const CALL_SECONDS = 3600;

async function noteOnOutput(
  { outputSchema }: ListedTool,
  { structuredContent }: Record<string, unknown>,
): Promise<string> {
  const { data } = JsonObject.safeParse(structuredContent);
  if (!outputSchema || !data || (await whyUnusable(outputSchema))) return "";
  const why = await whyInvalid(outputSchema, data);
  return why ? `[The tool ran, but its result does not fit its own schema. ${why}]` : "";
}

export function createClient(basics: Basics, folderOf: (serverId: string) => string): McpClient {
  const { db, keys, workflows } = basics;
  const fetch = createGuardedFetch(basics);
  const tokens = createTokens(basics, fetch);

  async function checkSoon(connection: McpConnection, failure?: Failure): Promise<void> {
    await makeCheckDue(db, connection, failure?.details.challenge);
    await workflows.wakeJob({ kind: "discovery", id: connection.id });
  }

  const sessions = createSessions(
    basics,
    ({ id, revision, target }) =>
      "url" in target
        ? httpWire(target, fetch, (refused) => tokens.current({ id, revision }, refused))
        : stdioWire(target, folderOf(id)),
    checkSoon,
  );

  async function list(connection: McpConnection, stop: AbortSignal): Promise<Definition[]> {
    using limit = deadline(patienceSeconds(connection));
    const signal = AbortSignal.any([stop, limit.signal]);
    let wasOpen = false;
    const attempt = (): Promise<Definition[]> =>
      sessions.use(connection, signal, (session) => {
        wasOpen = true;
        return listDefinitions(session, signal);
      });
    return await attempt().catch((error: unknown) => {
      const isStale =
        error instanceof Failure && (error.kind === "session-ended" || error.kind === "lost");
      if (isStale && wasOpen && !signal.aborted) return attempt();
      throw error;
    });
  }

  async function send(
    server: Server,
    tool: ListedTool,
    input: JsonObject,
    run: Run,
  ): Promise<Record<string, unknown>> {
    let isSent = false;
    async function sendIn(session: Session): Promise<Record<string, unknown>> {
      // A new session may be a new version of the server, so what was approved is looked for again.
      if (!session.listed?.has(tool.digest)) {
        using limit = deadline(patienceSeconds(server));
        const definitions = await listDefinitions(
          session,
          AbortSignal.any([run.signal, limit.signal]),
        );
        if (!definitions.some(({ digest }) => digest === tool.digest))
          throw new Failure(
            "not-sent",
            "It has just changed this tool. Ask again if the call is still needed.",
          );
      }
      using silence = deadline(SILENCE_SECONDS);
      using whole = deadline(CALL_SECONDS);
      const signal = AbortSignal.any([run.signal, silence.signal, whole.signal]);
      isSent = true;
      return await session.request(
        "tools/call",
        { name: tool.name, arguments: input },
        { signal, onProgress: silence.extend },
      );
    }
    try {
      return await sessions.use(server, run.signal, sendIn).catch((error: unknown) => {
        if (!(error instanceof Failure && error.kind === "session-ended")) throw error;
        isSent = false;
        return sessions.use(server, run.signal, sendIn);
      });
    } catch (error) {
      if (isSent || !(error instanceof Failure)) throw error;
      throw new Failure("not-sent", error.message, error.details);
    }
  }

  return {
    ...createSignIns(basics, fetch),
    spare: sessions.spare,
    closeOutdated: sessions.closeOutdated,

    async discover(connection, known, signal) {
      const listed = await list(connection, signal).catch((error: unknown) => {
        if (error instanceof Failure) return error;
        throw error;
      });
      const { target } = connection;
      const secrets = [...(await readSecrets(db, keys)), ...secretsOf(target)];
      if (Array.isArray(listed))
        return { status: "ok", tools: await readTools(listed, known, maskWith(secrets), signal) };
      const mask = maskWith([...secrets, ...possibleKeysOf(target)]);
      const { challenge, stderr = "", isAddressRefused = false } = listed.details;
      const message = joinLines(excerpt(mask(listed.message), 500), mask(stderr).trim());
      return challenge
        ? { status: "needs-sign-in", message, challenge }
        : { status: "down", message, isAddressRefused };
    },

    async call(server, tool, input, run) {
      try {
        const result = await send(server, tool, input, run);
        if (result.isError === true) return { status: "failed", output: renderResult(result) };
        const note = await noteOnOutput(tool, result).catch(() => "");
        return { status: "succeeded", output: joinLines(renderResult(result), note) };
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        const why = maskWith(possibleKeysOf(server.target))(error.message);
        if (error.kind === "answered")
          return {
            status: "failed",
            output: `The MCP server ${server.name} reports a failure. ${why}`,
          };
        // Whether the call ran matters more than the server's health, which is checked again anyway.
        await checkSoon(server, error).catch(() => {});
        return error.kind === "lost"
          ? { status: "unknown", output: `The MCP server ${server.name} was sent the call. ${why}` }
          : {
              status: "failed",
              output: `Not run: the MCP server ${server.name} did not take the call. ${why}`,
            };
      }
    },

    async close() {
      await sessions.close();
      await tokens.settled();
    },
  };
}
