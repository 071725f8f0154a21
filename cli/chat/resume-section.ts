import { describeFlags } from "../../core/resume.ts";
import { untilInterrupted } from "../terminal/keys.ts";
import type { Screen } from "../terminal/screen.ts";
import { spin } from "../terminal/spinner.ts";
import { generateResume } from "../workspace/resume.ts";
import type { Chat } from "./chat.ts";

/** `/generate-resume`. The path goes to `output`. False if it was stopped. */
export async function writeResumeSection(
  { server, screen, transcript, keyboard }: Chat,
  body: { jobDescription: string; model?: string },
  output: Screen = screen,
): Promise<boolean> {
  let saved: Awaited<ReturnType<typeof generateResume>>;
  {
    using leave = untilInterrupted();
    using esc = keyboard?.untilEscape();
    using _spinner = spin(screen, () => "Writing · Esc stops", keyboard?.composerFooter);
    const stop = AbortSignal.any([leave.signal, (esc ?? leave).signal]);
    saved = await generateResume(server, body, stop);
  }
  if (!saved) {
    transcript.notice("yellow", "Stopped. Nothing was written.");
    return false;
  }
  screen.line(["green", "✓ "], "The résumé's project section is in");
  output.line(saved.path);
  screen.line();
  if (saved.flags.length > 0) transcript.notice("yellow", describeFlags(saved.flags));
  return true;
}
