import { connect } from "../connect.ts";
import { pick, readUnknownOutcomes } from "../inbox.ts";
import { answered, Card } from "../terminal/card.ts";
import { stdout } from "../terminal/screen.ts";

/** A whole id is never taken for the start of another, as `….1.1` would be for `….1.10`. */
const WHOLE_ID = /^[0-9a-f-]{36}\.\d+\.\d+$/;

export async function resolve(idOrPrefix: string, happened: boolean, note?: string): Promise<void> {
  const server = await connect();
  const given = idOrPrefix.trim().toLowerCase();
  const calls = new Map((await readUnknownOutcomes(server)).map((call) => [call.callId, call]));
  const call = WHOLE_ID.test(given) ? calls.get(given) : pick(calls, given, "unanswered call");
  // For a call that is not listed, the server says why.
  const callId = call?.callId ?? given;
  await server.call("answerUnknownOutcome", { params: { callId }, body: { happened, note } });
  const card = new Card(stdout);
  card.open(call ?? { tool: "call", input: {} }, callId);
  card.close(answered(happened));
}
