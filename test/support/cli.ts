import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { describeContext } from "../../core/usage.ts";
import { eventually, type Rove } from "./rove.ts";
import { screenOf } from "./terminal.ts";

const MAIN = join(import.meta.dirname, "../../dist/cli/main.js");

const SPINNER = /^[⠀-⣿] /m;
/** The chat's prompt, with the rule and the status line under it. */
const PROMPT = /^› (?=.*(\n {2}.*)*\n─+\n.*$(?!\n))/m;

export const KEYS = {
  ctrlC: "\u0003",
  ctrlD: "\u0004",
  esc: "\u001b",
  up: "\u001b[A",
  down: "\u001b[B",
};
export const QUESTION = "Approve? y / n [reason] › ";
/** The line after a turn of the scripted model, which reports no window. */
export const CONTEXT = describeContext({ usedTokens: 25, windowTokens: null });

export const count = (text: string, part: string) => text.split(part).length - 1;

/** Text as a terminal hands it over when it is pasted. */
export const pasted = (text: string) => `\u001b[200~${text.replaceAll("\n", "\r")}\u001b[201~`;

const quoted = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;

/** The built CLI, for one test, in a home folder of its own where no keyring can be reached. */
export function createCli(variables: Record<string, string> = {}) {
  const home = mkdtempSync(join(tmpdir(), "rove-cli-"));
  onTestFinished(() => rmSync(home, { recursive: true, force: true }));
  const env: Record<string, string | undefined> = {
    PATH: process.env.PATH,
    TERM: "xterm-256color",
    SHELL: "/bin/sh",
    HOME: home,
    XDG_CONFIG_HOME: join(home, "config"),
    XDG_RUNTIME_DIR: home,
    DBUS_SESSION_BUS_ADDRESS: `unix:path=${join(home, "no-bus")}`,
    ...variables,
  };

  function launch(file: string, args: string[]) {
    const child = spawn(file, args, { cwd: cli.folder, env });
    const output = { stdout: "", stderr: "", raw: "" };
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (text) => {
        output[name] += text;
        output.raw += text;
      });
    }
    const exited = once(child, "close").then(([code]) => ({ code, ...output }));
    onTestFinished(async () => {
      child.kill("SIGKILL");
      await exited;
    });
    const text = () => screenOf(output.raw);
    /** The screen up to what was last waited for. Its end may since have been drawn over. */
    let seen = "";
    const enter = (line: string) => void child.stdin.write(`${line}\r`);

    const see = (expected: string | RegExp) =>
      eventually(() => {
        const screen = text();
        let from = 0;
        while (from < seen.length && seen[from] === screen[from]) from++;
        const rest = screen.slice(from);
        const found = typeof expected === "string" ? expected : expected.exec(rest)?.[0];
        if (!found || !rest.includes(found)) throw new Error(`No ${expected} in:\n${rest}`);
        seen = screen.slice(0, from + rest.indexOf(found) + found.length);
        return found;
      });

    /** Waits until the chat is at its prompt, with no turn under way. */
    const ready = () =>
      eventually(() => {
        const screen = text();
        const prompt = PROMPT.exec(screen);
        if (!prompt || SPINNER.test(screen)) throw new Error(`No prompt in:\n${screen}`);
        seen = screen.slice(0, prompt.index + 2);
      });

    return {
      child,
      exited,
      /** The screen as it stands, with all that has scrolled off it. */
      text,
      raw: () => output.raw,
      type: (keys: string) => void child.stdin.write(keys),
      enter,
      /** Waits for text that comes after whatever was last waited for. */
      see,
      ready,
      /** Enters a message or a command at the chat's prompt. */
      async send(line: string) {
        await ready();
        enter(line);
        await see("\n\n");
      },
    };
  }

  const start = (...args: string[]) => launch(process.execPath, [MAIN, ...args]);

  const cli = {
    home,
    /** Where commands start. */
    folder: home,
    /** Changes apply to the commands started afterwards. */
    env,
    /** Starts a command on pipes. */
    start,
    /** Runs a command to its end, with nothing on stdin. */
    run(...args: string[]) {
      const command = start(...args);
      command.child.stdin.end();
      return command.exited;
    },
    /** Starts a command on a real pseudo-terminal of 80 by 24. */
    terminal(...args: string[]) {
      const line = [process.execPath, MAIN, ...args].map(quoted).join(" ");
      return launch("script", ["-qefc", `stty cols 80 rows 24; exec ${line}`, "/dev/null"]);
    },
  };
  return cli;
}

/** The CLI with the admin's token. */
export function cliFor({ url, token }: Pick<Rove, "url" | "token">) {
  return createCli({ ROVE_URL: url, ROVE_TOKEN: token });
}

/** Starts `rove chat` on a terminal, and sends a first message. */
export async function openChat(rove: Pick<Rove, "url" | "token">, message: string) {
  const cli = cliFor(rove);
  const chat = cli.terminal("chat");
  await chat.send(message);
  return { ...chat, home: cli.home };
}

/** Waits until exactly one approval is pending on the whole server. */
export function nextApproval({ api }: Rove) {
  // One that a failed test left behind would fail the tests after it.
  onTestFinished(async () => {
    const { items } = await api.call("listApprovals", { query: { status: "pending" } });
    for (const { conversationId: id } of items) await api.call("cancelTurn", { params: { id } });
  });
  return eventually(async () => {
    const { items } = await api.call("listApprovals", { query: { status: "pending" } });
    expect(items).toHaveLength(1);
    return items[0];
  });
}
