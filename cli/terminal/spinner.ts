import type { Footer, Line, Screen } from "./screen.ts";
import { stderr, stdout } from "./screen.ts";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;

/** Shows that Rove is at work, between the output and `below`. It draws nothing into a file or a pipe. */
export function spin(screen: Screen, label: () => string, below?: Footer): Disposable {
  if (!screen.isLive) return { [Symbol.dispose]: () => {} };
  let tick = 0;
  const old = screen.setFooter(() => {
    const line: Line = [
      ["cyan", FRAMES.charAt(tick % FRAMES.length)],
      ["dim", ` ${label()}`],
    ];
    const { lines = [], cursor } = below?.() ?? {};
    if (!cursor) return { lines: [line, ...lines] };
    return { lines: [line, [], ...lines], cursor: { ...cursor, row: cursor.row + 2 } };
  });
  const timer = setInterval(() => {
    tick += 1;
    screen.redraw();
  }, FRAME_MS);
  return {
    [Symbol.dispose]() {
      clearInterval(timer);
      screen.setFooter(old);
    },
  };
}

/** As long as `fetch` itself waits for an answer. */
const PATIENCE_MS = 5 * 60_000;

/** For a request that may take minutes, because Rove in turn waits for something. */
export async function patiently<T>(
  label: string,
  request: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  using _spinner = spin(stdout.isLive ? stdout : stderr, () => label);
  return await request(AbortSignal.timeout(PATIENCE_MS));
}
