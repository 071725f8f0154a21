import type { Person } from "../../core/people.ts";
import type { Server } from "../connect.ts";
import type { Retrier } from "../retry.ts";
import type { Keyboard } from "../terminal/keyboard.ts";
import type { Screen } from "../terminal/screen.ts";
import type { Transcript } from "./transcript.ts";

/** What the parts of a chat share. */
export type Chat = {
  server: Server;
  retrier: Retrier;
  person: Person;
  /** The profile that new conversations use, or undefined for the default. */
  model: string | undefined;
  screen: Screen;
  transcript: Transcript;
  /** Undefined when nobody is at a terminal. Approvals are then decided elsewhere. */
  keyboard: Keyboard | undefined;
};
