import { realpath } from "node:fs/promises";
import { revealed } from "../core/text.ts";
import { CommandError } from "./errors.ts";
import { Form } from "./terminal/form.ts";
import { stderr } from "./terminal/screen.ts";
import { paragraph } from "./terminal/wrap.ts";

const WHAT_IT_MEANS =
  "If you trust it, Rove follows its ROVEN.md or AGENTS.md, and can read its files and send them to the server and the model. Nothing in it is changed or run. The answer is not saved.";

/** The current folder's real path, or undefined for a chat without it. It reads nothing in the folder. */
export async function askForTrust(isTrusted: boolean): Promise<string | undefined> {
  const folder = await realpath(".").catch(({ code }: NodeJS.ErrnoException) => {
    throw new CommandError(
      `The current folder cannot be found (${code}); \`rove chat\` needs none.`,
    );
  });
  const shown = revealed(folder);
  if (isTrusted) {
    stderr.line(["dim", `Trusting ${shown}`]);
    return folder;
  }
  using form = Form.open("Nothing was read.");
  if (!form) {
    throw new CommandError(
      `There is no terminal at which to ask whether you trust ${shown}.`,
      "Give --trust to let Rove read it, or run `rove chat` to do without it.",
    );
  }
  const isAccepted = await form.decide("Trust this folder?", () => {
    form.screen.line([["bold", "cyan"], "rove"], "  ", ["bold", shown]);
    paragraph(form.screen, "dim", WHAT_IT_MEANS);
  });
  if (!isAccepted && !(await form.decide("Chat without it?")))
    throw new CommandError("Nothing was read.");
  form.screen.line();
  return isAccepted ? folder : undefined;
}
