import { describeFlags } from "../../core/resume.ts";
import { untilInterrupted } from "../terminal/keys.ts";
import { spin } from "../terminal/spinner.ts";
import { generateResume } from "../workspace/resume.ts";
import type { Chat } from "./chat.ts";

/** `/generate-resume`. */
export async function writeResumeSection(
  { server, screen, transcript, keyboard }: Chat,
  body: { jobDescription: string; model?: string },
): Promise<void> {
  using leave = untilInterrupted();
  using esc = keyboard?.untilEscape();
  using _spinner = spin(screen, () => "Writing · Esc stops", keyboard?.composerFooter);
  const saved = await generateResume(
    server,
    body,
    AbortSignal.any([leave.signal, (esc ?? leave).signal]),
  );
  if (!saved) return transcript.notice("yellow", "Stopped. Nothing was written.");
  screen.line(["green", "✓ "], "The résumé's project section is in");
  screen.line(saved.path);
  screen.line();
  if (saved.flags.length > 0) transcript.notice("yellow", describeFlags(saved.flags));
}
