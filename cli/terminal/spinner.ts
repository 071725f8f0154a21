import type { Footer, Screen } from "./screen.ts";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const CLEAR_LINE = "\r\u001b[K";
const WRAP_OFF = "\u001b[?7l";
const WRAP_ON = "\u001b[?7h";

/** Shows that Rove is at work, below the output. It draws nothing into a file or a pipe. */
export function spin(screen: Screen, label: () => string): Disposable {
  if (!screen.isLive) return { [Symbol.dispose]: () => {} };
  let tick = 0;
  const footer: Footer = {
    draw() {
      const frame = FRAMES.charAt(tick % FRAMES.length);
      const text = screen.render(["cyan", frame], ["dim", ` ${label()}`]);
      // A footer that wrapped could not be erased.
      screen.stream.write(CLEAR_LINE + WRAP_OFF + text + WRAP_ON);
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
