import type { Person } from "../../core/people.ts";
import type { Connection } from "../connect.ts";
import type { Retrier } from "../retry.ts";
import type { Keyboard } from "../terminal/keyboard.ts";
import type { Screen } from "../terminal/screen.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Attachments } from "./attachments.ts";
import type { Transcript } from "./transcript.ts";

/** What the parts of a chat share. */
export type Chat = {
  server: Connection;
  /** The trusted folder, if the chat has one. */
  workspace: Workspace | undefined;
  retrier: Retrier;
  person: Person;
  /** The profile that the chat starts with, or undefined if there was none to give it. */
  model: string | undefined;
  attachments: Attachments;
  screen: Screen;
  transcript: Transcript;
  /** Undefined when nobody is at a terminal. Approvals are then decided elsewhere. */
  keyboard: Keyboard | undefined;
};
