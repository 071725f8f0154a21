/** The embedded server of someone alone on a laptop. It runs for as long as a terminal uses it. */
import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, openSync, readFileSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { CommandError } from "../errors.ts";
import { openDataFolder } from "../serve/data-folder.ts";
import { freePort, holdPort } from "../serve/ports.ts";
import { attend, isKeptRunning, isServed, servedAt } from "../serve/presence.ts";
import { type Screen, stderr } from "../terminal/screen.ts";
import { spin } from "../terminal/spinner.ts";
import { paragraph } from "../terminal/wrap.ts";
import { pathOutside } from "./path.ts";

const LAUNCHER = fileURLToPath(new URL("../../../bin/rove.js", import.meta.url));
const USUAL_PORT = 3000;
const POLL_MS = 100;
/** A project's shell often exports these for its own app, and they would move Rove's data or open its port. */
export const NOT_INHERITED =
  /^(DATABASE_URL|TEMPORAL_\w+|ROVE_(HOST|TOKEN)|NODE_OPTIONS|(OLD)?PWD)$/;

export class LaptopServer {
  readonly dataDir: string;
  /** The same for as long as this process lives. */
  origin = "";
  /** Whether this process had to start it. */
  wasStarted = false;
  readonly #attendance: Disposable;
  #reviving: Promise<boolean> | undefined;

  /** Joins the folder's server, and starts it if none runs. */
  static async open(folder: string | undefined): Promise<LaptopServer> {
    if (process.platform === "win32")
      throw new CommandError("Rove's server needs Linux or macOS; use WSL, or `rove login URL`.");
    const server = new LaptopServer(await openDataFolder(folder));
    let progress = "";
    using _spinner = spin(stderr, () => `Starting Rove on this machine${progress}`);
    server.origin = await server.#reach(choosePort, (lines) => {
      // The launcher's steps, which can take minutes the first time.
      progress = / \.{3,}$/.test(lines.at(-1) ?? "") ? ` · ${lines.at(-1)}` : "";
    });
    return server;
  }

  private constructor(dataDir: string) {
    this.dataDir = dataDir;
    this.#attendance = attend(dataDir);
    // The listener also keeps the lock from being collected as garbage.
    process.once("exit", () => this.#attendance[Symbol.dispose]());
  }

  /** Whether the server that holds the data folder is, at this moment, the one at `origin`. */
  isThere(): boolean {
    return servedAt(this.dataDir) === this.origin;
  }

  /** Starts it again where it was, if it has died. Resolves with whether it had. */
  revive(): Promise<boolean> {
    this.#reviving ??= (async () => {
      if (this.isThere()) return false;
      const origin = await this.#reach(async () => Number(new URL(this.origin).port));
      if (origin !== this.origin)
        throw new CommandError(`Rove has moved to ${origin}; run \`rove\` again.`);
      return true;
    })().finally(() => {
      this.#reviving = undefined;
    });
    return this.#reviving;
  }

  /** Stops using it, and says what became of it. */
  async leave(screen: Screen): Promise<void> {
    this.#attendance[Symbol.dispose]();
    {
      using _spinner = spin(screen, () => "Stopping Rove on this machine");
      while (isServed(this.dataDir) && !isKeptRunning(this.dataDir)) await sleep(POLL_MS);
    }
    const kept = `Rove keeps running at ${this.origin} for another terminal.`;
    paragraph(
      screen,
      "dim",
      isServed(this.dataDir) ? kept : "Rove has stopped. `rove` starts it again.",
    );
  }

  get #logFile(): string {
    return join(this.dataDir, "logs", "rove.log");
  }

  #readLog(): string[] {
    return readFileSync(this.#logFile, "utf8").trim().split("\n");
  }

  async #reach(port: () => Promise<number>, watch?: (log: string[]) => void): Promise<string> {
    let child: ChildProcess | undefined;
    for (; ; await sleep(POLL_MS)) {
      const origin = servedAt(this.dataDir);
      if (origin) return origin;
      if (child) watch?.(this.#readLog());
      // Another terminal's server may be starting, or the last one stopping.
      if (isServed(this.dataDir)) continue;
      child ??= await this.#start(await port());
      if (child.exitCode === null && child.signalCode === null) continue;
      const cause = this.#readLog().slice(-1);
      throw new CommandError(
        "Rove did not start on this machine.",
        ...cause,
        `Its log is ${this.#logFile}`,
      );
    }
  }

  async #start(port: number): Promise<ChildProcess> {
    await mkdir(join(this.dataDir, "logs"), { recursive: true, mode: 0o700 });
    const log = openSync(this.#logFile, "w", 0o600);
    const inherited = Object.entries(process.env).filter(([name]) => !NOT_INHERITED.test(name));
    const child = spawn(process.execPath, [LAUNCHER, "serve", "--while-attended"], {
      cwd: this.dataDir,
      env: {
        ...Object.fromEntries(inherited),
        PATH: await pathOutside("."),
        ROVE_DATA_DIR: this.dataDir,
        PORT: String(port),
        // Not localhost, where another program may have the same port on IPv6.
        ROVE_URL: `http://127.0.0.1:${port}`,
      },
      stdio: ["ignore", log, log],
      // Other terminals may need it after this one has closed.
      detached: true,
    });
    closeSync(log);
    child.unref();
    this.wasStarted = true;
    return child;
  }
}

/** PORT or the usual one if that is free, else any. */
async function choosePort(): Promise<number> {
  try {
    const { port, release } = await holdPort(Number(process.env.PORT) || USUAL_PORT);
    await release();
    return port;
  } catch {
    return freePort();
  }
}
