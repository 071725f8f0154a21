import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../../core/errors.ts";
import {
  chooseLaptop,
  chooseOrigin,
  openLaptop,
  type Server,
  serverAt,
  terminalName,
} from "../connect.ts";
import { CommandError, isExpected, Unreachable } from "../errors.ts";
import { forgetToken, LOGINS_FILE, savedToken, saveToken } from "../logins.ts";
import { Retrier } from "../retry.ts";
import { done, stdout } from "../terminal/screen.ts";
import { spin } from "../terminal/spinner.ts";

export async function login(url?: string): Promise<void> {
  const origin = await chooseOrigin(url);
  const replaced = await savedToken(origin).catch(() => undefined);
  const token = await signInWithBrowser(serverAt(origin)).catch((error: unknown) => {
    if (url !== undefined || !(error instanceof Unreachable)) throw error;
    throw new CommandError(`${error.message} For another address, run \`rove login URL\`.`);
  });
  const store = await saveToken(origin, token);
  // Nothing holds the old token any more. Should this fail, the web app can still revoke it.
  if (replaced) await revoke(origin, replaced).catch(() => {});

  const { name, email } = await serverAt(origin, token).call("getMe");
  done(`Signed in to ${origin} as ${name} (${email}).`);
  if (store === "keyring") {
    stdout.line(["dim", "The token is in the system keyring."]);
  } else {
    stdout.line([
      "dim",
      "No system keyring is available, so the token is in a file that only you can read:",
    ]);
    stdout.line(["dim", LOGINS_FILE]);
  }
  warnOfEnvironment();
  if (process.env.ROVE_URL?.trim() && (await chooseOrigin().catch(() => "")) !== origin) {
    stdout.line(["yellow", "ROVE_URL is set to another address, which commands will use instead."]);
  }
}

export async function logout(): Promise<void> {
  const folder = await chooseLaptop();
  const laptop = folder === undefined ? undefined : await openLaptop(folder);
  const origin = laptop?.origin ?? (await chooseOrigin());
  const token = await savedToken(laptop ?? origin);
  if (token) {
    await forgetToken(laptop ?? origin);
    await revoke(origin, token).catch((error: unknown) => {
      if (!isExpected(error)) throw error;
      throw new CommandError(`The token is forgotten here but was not revoked. ${error.message}`);
    });
    done(`Signed out of ${origin}.`);
  } else {
    stdout.line(`No login is saved for ${origin}.`);
  }
  warnOfEnvironment();
}

async function signInWithBrowser(server: Server): Promise<string> {
  const { deviceCode, userCode, verificationUrl, intervalSeconds } = await server.call(
    "startDeviceSignIn",
    { body: { name: terminalName() } },
  );
  stdout.line("Open this page in a browser, and enter the code:");
  stdout.line();
  stdout.line("  ", ["cyan", verificationUrl]);
  stdout.line("  ", ["bold", userCode]);
  stdout.line();

  using _spinner = spin(stdout, () => "Waiting for the browser");
  const retrier = new Retrier((sentence) => stdout.line(["dim", sentence]), 60_000);
  for (;;) {
    await sleep(intervalSeconds * 1000);
    const answer = await retrier.persist(() =>
      server.call("pollDeviceSignIn", { body: { deviceCode } }),
    );
    if (answer?.status === "approved") return answer.token;
    if (answer?.status === "denied")
      throw new CommandError("The sign-in was refused in the browser.");
    if (answer?.status === "expired")
      throw new CommandError("The code expired; run `rove login` again.");
  }
}

async function revoke(origin: string, token: string): Promise<void> {
  try {
    await serverAt(origin, token).call("signOut");
  } catch (error) {
    const wasRevoked = error instanceof Refusal && error.status === 401;
    if (!wasRevoked) throw error;
  }
}

function warnOfEnvironment(): void {
  if (!process.env.ROVE_TOKEN?.trim()) return;
  stdout.line(["yellow", "ROVE_TOKEN is set, and commands will use it until you unset it."]);
}
