import type { Freeze } from "../../core/api/policy.ts";
import { excerpt } from "../../core/text.ts";
import { connect } from "../connect.ts";
import { done, stdout } from "../terminal/screen.ts";
import { clock } from "../terminal/time.ts";
import { paragraph } from "../terminal/wrap.ts";

export async function freeze({ reason }: { reason?: string }): Promise<void> {
  const server = await connect();
  showFreeze(await server.call("setFreeze", { body: { frozen: true, reason } }));
}

export async function unfreeze(): Promise<void> {
  const server = await connect();
  await server.call("setFreeze", { body: { frozen: false } });
  done("Tools can run again.");
}

export function showFreeze({ by, at, reason }: Freeze): void {
  const why = reason ? `: ${excerpt(reason, 500)}` : ".";
  paragraph(
    stdout,
    ["bold", "yellow"],
    `${by} froze all tools${at ? ` at ${clock(at)}` : ""}${why}`,
  );
  stdout.line(["dim", "Nothing runs until an admin lifts the freeze with `rove unfreeze`."]);
}
