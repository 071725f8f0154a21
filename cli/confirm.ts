import { CommandError } from "./errors.ts";
import type { Yes } from "./options.ts";
import { Form } from "./terminal/form.ts";
import { paragraph } from "./terminal/wrap.ts";

/** For what can be set up again. A terminal is asked first, and a script goes on. */
export async function confirm({ yes }: Yes, question: string): Promise<void> {
  using form = yes ? undefined : Form.open();
  if (form && !(await form.confirm(question))) throw new CommandError("Nothing was changed.");
}

/** Nothing erased comes back, so a script has to say yes too. */
export async function confirmLoss({ yes }: Yes, loss: string, question: string): Promise<void> {
  if (yes) return;
  using form = Form.open();
  if (!form) throw new CommandError(`${loss} Add --yes to go on.`);
  paragraph(form.screen, "yellow", loss);
  if (!(await form.confirm(question))) throw new CommandError("Nothing was changed.");
}
