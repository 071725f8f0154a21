/** The first admin's account and this terminal's token, with no browser. */
import { z } from "zod";
import { Email, MIN_PASSWORD_LENGTH, NewPassword, Password } from "../../core/api/accounts.ts";
import { Label } from "../../core/api/route.ts";
import { Refusal } from "../../core/errors.ts";
import { serverAt, terminalName } from "../connect.ts";
import { CommandError } from "../errors.ts";
import { saveToken } from "../logins.ts";
import { storedSetupSecret } from "../serve/data-folder.ts";
import type { Form } from "../terminal/form.ts";
import { paragraph } from "../terminal/wrap.ts";
import type { LaptopServer } from "./server.ts";

type Credentials = { email: string; password: string };

const TypedEmail = z
  .string()
  .refine((text) => Email.safeParse(text).success, "Expected an address such as you@example.com");
const TypedName = z.string().min(1, "Type your name").pipe(Label);

/** Creates the admin if there is none yet, else asks for the password. Saves the token. */
export async function signInHere(form: Form, laptop: LaptopServer): Promise<void> {
  const { required } = await serverAt(laptop).call("getSetup");
  if (required) return createAdmin(form, laptop);
  form.heading("Sign in to Rove on this machine");
  for (;;) {
    const email = await form.ask("Email", "", TypedEmail);
    const password = await form.ask("Password", "hidden", Password, {
      isSecret: true,
      isExact: true,
    });
    try {
      return await keepToken(laptop, { email, password });
    } catch (error) {
      if (!(error instanceof Refusal) || error.status !== 401) throw error;
      paragraph(form.screen, "yellow", error.message);
      paragraph(
        form.screen,
        "dim",
        `Your recovery key sets a new password at ${laptop.origin}/recover`,
      );
    }
  }
}

async function createAdmin(form: Form, laptop: LaptopServer): Promise<void> {
  const { screen } = form;
  form.heading("Create your account");
  const name = await form.ask("Name", "", TypedName);
  const email = await form.ask("Email", "to sign in with", TypedEmail);
  const password = await choosePassword(form);
  const setupSecret =
    process.env.ROVE_SETUP_SECRET?.trim() || (await storedSetupSecret(laptop.dataDir));
  const body = { setupSecret, name, email, password };
  const { recoveryKey } = await serverAt(laptop).call("setUp", { body });
  screen.line();
  paragraph(
    screen,
    [],
    "Save this recovery key. It resets a lost password, and is shown only now.",
  );
  screen.line();
  screen.line("  ", ["bold", recoveryKey]);
  await keepToken(laptop, { email, password });
}

async function choosePassword(form: Form): Promise<string> {
  const hidden = { isSecret: true, isExact: true };
  for (;;) {
    const hint = `hidden; ${MIN_PASSWORD_LENGTH} or more characters`;
    const password = await form.ask("Password", hint, NewPassword, hidden);
    if (password === (await form.ask("Password", "again", z.string(), hidden))) return password;
    paragraph(form.screen, "yellow", "The two differ.");
  }
}

/** Plays the browser's part in a terminal's sign-in, so that the token counts as a terminal's. */
async function keepToken(laptop: LaptopServer, body: Credentials): Promise<void> {
  const { origin, dataDir } = laptop;
  const server = serverAt(laptop);
  const response = await server.open("signIn", { body, headers: { origin } });
  const cookies = response.headers.getSetCookie().map((each) => each.split(";")[0]);
  const headers = { origin, cookie: cookies.join("; ") };
  const { deviceCode, userCode } = await server.call("startDeviceSignIn", {
    body: { name: terminalName() },
  });
  await server.call("decideDeviceSignIn", { body: { userCode, decision: "approve" }, headers });
  const answer = await server.call("pollDeviceSignIn", { body: { deviceCode } });
  await server.call("signOut", { headers });
  if (answer.status !== "approved")
    throw new CommandError("The sign-in did not finish; try again.");
  await saveToken({ dataDir }, answer.token);
}
