import type { Footer, Screen } from "./screen.ts";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const CLEAR_LINE = "\r\u001b[K";

/** Shows that Rove is at work, below the output. It draws nothing into a file or a pipe. */
export function spin(screen: Screen, label: () => string): Disposable {
  if (!screen.isLive) return { [Symbol.dispose]: () => {} };
  let tick = 0;
  const footer: Footer = {
    draw() {
      const frame = FRAMES.charAt(tick % FRAMES.length);
      // A footer that wrapped could not be erased.
      const text = ` ${label()}`.slice(0, screen.columns - 2);
      screen.stream.write(CLEAR_LINE + screen.render(["cyan", frame], ["dim", text]));
    },
    erase: () => screen.stream.write(CLEAR_LINE),
  };
  screen.setFooter(footer);
  const timer = setInterval(() => {
    tick += 1;
    screen.redraw(footer);
  }, 100);
  return {
    [Symbol.dispose]() {
      clearInterval(timer);
      screen.setFooter(undefined);
    },
  };
}
