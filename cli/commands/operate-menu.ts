import type { Command } from "commander";
import type { BackupOptions } from "../serve/backup/backup.ts";
import type { DoctorOptions } from "./doctor.ts";

const ENV_FILE = ["--env-file <file>", "read the server's settings from this file"] as const;

export function addOperateCommands(program: Command): void {
  program
    .command("doctor")
    .description("test what Rove depends on, and say how to fix it")
    .option(...ENV_FILE)
    .option("--remote", "test only the Rove that you are signed in to, not this machine")
    .option("--json", "print the findings as JSON")
    .action(async (options: DoctorOptions) => (await import("./doctor.ts")).doctor(options));

  program
    .command("backup")
    .description("write the server's database to a file, while Rove runs or not")
    .argument("<file>", "the file to create")
    .option(...ENV_FILE)
    .option("--force", "replace the file if it exists")
    .action(async (file: string, options: BackupOptions) =>
      (await import("../serve/backup/backup.ts")).backup(file, options),
    );

  program
    .command("restore")
    .description("load a backup into an empty database, with all tools frozen")
    .argument("<file>", "a file from `rove backup`")
    .option(...ENV_FILE)
    .action(async (file: string, options: { envFile?: string }) =>
      (await import("../serve/backup/restore.ts")).restore(file, options),
    );
}
