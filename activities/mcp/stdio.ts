import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdir } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { deserializeMessage, serializeMessage } from "@modelcontextprotocol/sdk/shared/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { createMasker } from "../../core/masking.ts";
import type { StdioTarget } from "../../core/mcp.ts";
import { tail } from "../../core/text.ts";
import { placeOf, possibleKeysOf, secretsOf } from "../../db/mcp/target.ts";
import type { Enclosure } from "../shell/execute.ts";
import { encloseOnHost } from "../shell/host.ts";
import { Failure, MAX_MESSAGE_BYTES, TOO_LARGE } from "./failure.ts";
import { mendMessage } from "./mend.ts";
import type { Wire } from "./session.ts";

const STDERR_LENGTH = 1500;
/** How long the last output may take to arrive when a grandchild keeps the pipes open. */
const FLUSH_MS = 200;

/** Takes a stream's pieces and gives whole lines, in linear time. False means that a line is too long. */
function splitLines(take: (line: string) => void): (piece: Buffer) => boolean {
  let held: Buffer[] = [];
  let bytes = 0;
  return (piece) => {
    for (let start = 0; start < piece.length; ) {
      const end = piece.indexOf("\n", start) + 1;
      const part = piece.subarray(start, end || undefined);
      start += part.length;
      bytes += part.length;
      if (bytes > MAX_MESSAGE_BYTES) return false;
      held.push(part);
      if (!end) break;
      take(Buffer.concat(held).toString());
      [held, bytes] = [[], 0];
    }
    return true;
  };
}

/**
 * In place of the SDK's transport, which adds to the environment, ends only the first process, and leaves
 * even that one behind when Rove is killed.
 */
export function stdioWire(target: StdioTarget, folder: string): Wire {
  // Masked before it is cut, or the end of a secret could be left at the start.
  const masker = createMasker([...secretsOf(target), ...possibleKeysOf(target)]);
  let stderr = "";
  let running: { child: ChildProcessWithoutNullStreams; enclosure: Enclosure } | undefined;
  let whyEnded: string | undefined;
  let ending: Promise<void> | undefined;

  function end(why = "Its program was stopped."): Promise<void> {
    whyEnded ??= why;
    ending ??= (async () => {
      stderr += masker.end();
      transport.onclose?.();
      running?.child.stdin.end();
      await running?.enclosure.end();
      for (const stream of running?.child.stdio ?? []) stream?.destroy();
    })();
    return ending;
  }

  const read = splitLines((line) => {
    try {
      transport.onmessage?.(deserializeMessage(mendMessage(line)));
    } catch {
      // Programs print banners and logs among their messages.
    }
  });

  const transport: Transport = {
    async start() {
      await mkdir(folder, { recursive: true, mode: 0o700 });
      if (whyEnded) throw new Failure("not-sent", whyEnded);
      const enclosure = encloseOnHost(folder, `mcp-${randomUUID()}`);
      const env = { ...enclosure.env, HOME: folder, ...target.plainEnv, ...target.env };
      try {
        const child = spawn(target.command, target.args, { cwd: folder, env, detached: true });
        running = { child, enclosure };
        if (child.pid !== undefined) enclosure.started(child.pid);
        await once(child, "spawn");
        child.stdin.on("error", () => {});
        child.stdout.on("data", (piece: Buffer) => read(piece) || end(TOO_LARGE));
        child.stderr.setEncoding("utf8").on("data", (text: string) => {
          stderr = tail(stderr + masker.push(text), STDERR_LENGTH);
        });
        child.once("exit", (code, signal) => {
          whyEnded ??= `Its program ended with ${signal ?? `exit code ${code}`}.`;
          void Promise.race([once(child, "close"), sleep(FLUSH_MS)]).then(() => end());
        });
      } catch (error) {
        await enclosure.end();
        const { code } = error as NodeJS.ErrnoException;
        const hint = /\s/.test(target.command)
          ? " Give the program alone as the command, and the rest as arguments."
          : "";
        const cause = code === "ENOENT" ? "was not found" : `could not be started (${code})`;
        throw new Failure("not-sent", `The program ${placeOf(target)} ${cause}.${hint}`);
      }
    },
    async send(message) {
      if (whyEnded) throw new Failure("session-ended", whyEnded);
      running?.child.stdin.write(serializeMessage(message));
    },
    close: () => end(),
  };

  return {
    transport,
    carry: (_, send) => send(),
    end,
    whyEnded: () => whyEnded,
    stderr: () => stderr,
  };
}
