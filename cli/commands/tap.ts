import { connect, unreachable } from "../connect.ts";
import { Retrier } from "../retry.ts";
import { stderr, stdout } from "../terminal/screen.ts";

export async function tap({ tail }: { tail?: number }): Promise<void> {
  const server = await connect();
  if (tail) {
    const response = await server.open("tap", { query: { tail } });
    const text = await response.text().catch((error: unknown) => {
      throw unreachable(server.origin, error);
    });
    return stdout.write(text);
  }

  // A wrong address should fail at once. Only a feed that once worked is worth waiting for.
  let first: Response | undefined = await server.open("tap");
  if (stdout.stream.isTTY) stderr.line(["dim", `Watching ${server.origin}. Ctrl+C ends.`]);
  async function open(): Promise<Response> {
    const response = first ?? (await server.open("tap"));
    if (!first)
      stderr.line(["dim", "The feed was interrupted; `rove tap --tail 100` shows what it missed."]);
    first = undefined;
    return response;
  }

  const retrier = new Retrier((sentence) => stderr.line(["dim", sentence]));
  for await (const line of retrier.follow(open, wholeLines)) {
    // Blank lines only keep the connection open.
    if (line) stdout.line(line);
  }
}

async function* wholeLines(text: AsyncIterable<string>): AsyncGenerator<string> {
  let unfinished = "";
  for await (const piece of text) {
    const lines = (unfinished + piece).split("\n");
    unfinished = lines.pop() ?? "";
    yield* lines;
  }
}
