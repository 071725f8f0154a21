import { expect, onTestFinished, test, vi } from "vitest";
import { Retrier } from "../../cli/retry.ts";

test("a stream that falls silent is opened again", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  let opened = 0;
  const open = async () =>
    new Response(
      new ReadableStream({ start: (stream) => stream.enqueue(Buffer.from(`${++opened}`)) }),
    );
  const texts = new Retrier(() => {}).follow(open, (text) => text);
  expect((await texts.next()).value).toBe("1");
  const next = texts.next();
  await vi.advanceTimersByTimeAsync(45_000);
  expect((await next).value).toBe("2");
  await texts.return(undefined);
});
