import type { IncomingHttpHeaders } from "node:http";
import type { Abilities } from "../../../core/models.ts";
import type { ModelRequest, ScriptedCall, ScriptedReply } from "../model-server.ts";

/** How the model server speaks one protocol. A `body` is a request as it was sent. */
export type StandIn = {
  /** The path in a profile's address. */
  base: string;
  replyRoute: string;
  contentType: string;
  metadataRoute(model: string): string;
  describe(model: string, metadata: Abilities): object;
  read(body): Omit<ModelRequest, "headers">;
  /** What is malformed in this protocol alone. */
  findViolation?(body, headers: IncomingHttpHeaders): string | undefined;
  /** What the real one refuses although the client could not have known. */
  findRefusal?(body, metadata: Abilities): string | undefined;
  noImages: { status: number; message: string };
  errorBody(status: number, problem: { code?: string; message?: string }): object;
  stream(reply: ScriptedReply, text: AsyncIterable<string>, body): AsyncIterable<string>;
};

/** A call's arguments, in two pieces. */
export function halves({ arguments: given }: ScriptedCall): string[] {
  const json = typeof given === "string" ? given : JSON.stringify(given);
  const half = Math.floor(json.length / 2);
  return [json.slice(0, half), json.slice(half)];
}
