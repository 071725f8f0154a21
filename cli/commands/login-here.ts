import { CommandError } from "../errors.ts";
import { loginHere } from "../laptop/welcome.ts";
import { savedPlaces } from "../logins.ts";
import { Form } from "../terminal/form.ts";

export async function loginLocally(): Promise<void> {
  using form = Form.open("Left unfinished; `rove login --local` carries on from here.");
  if (!form) throw new CommandError("--local asks for a password, so it needs a terminal.");
  await loginHere(form, process.env.ROVE_DATA_DIR?.trim() || (await savedPlaces()).laptop);
}
