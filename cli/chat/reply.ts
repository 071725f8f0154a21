import { Markdown } from "../terminal/markdown.ts";
import type { Screen } from "../terminal/screen.ts";
import { Prose } from "../terminal/wrap.ts";

/** A model's text on a screen: rendered where the cursor can move, and elsewhere as it was written. */
export class Reply {
  readonly #screen: Screen;
  readonly #text: Markdown | Prose;

  constructor(screen: Screen, origin: string) {
    this.#screen = screen;
    this.#text = screen.isLive ? new Markdown(origin) : new Prose(screen.columns);
  }

  add(piece: string): void {
    const [screen, text] = [this.#screen, this.#text];
    if (text instanceof Prose) screen.write(text.add(piece));
    else screen.settle(text.add(piece, screen.columns), text.preview(screen.columns));
  }

  end(): void {
    const [screen, text] = [this.#screen, this.#text];
    if (text instanceof Prose) screen.write(text.add("", true));
    else screen.settle(text.end(screen.columns), []);
    screen.endLine();
  }
}
