import { z } from "zod";
import type { Access, ShellFacts } from "../../core/shell.ts";
import { parseShell } from "../shell/parse.ts";
import type { Command } from "../shell/shell.ts";
import { inputSchemaOf, parseInput, type Result, type Run, type Tool } from "./tool.ts";

const NAME = "run_command";
const DEFAULT_TIMEOUT_SECONDS = 30;
/** Linux takes no single argument above 128 KiB. */
const MAX_COMMAND_BYTES = 100_000;

const WHERE: Record<Access, string> = {
  sandbox: "Runs in the sandbox, with no network",
  network: "Runs in the sandbox, with the network",
  host: "Runs directly on the server",
};

const HOST_WARNING =
  "No sandbox: this command can read and change anything that Rove's own account can, Rove's data and secrets included.";

function describeLevels({ levels, sandbox }: ShellFacts): string {
  const listed = sandbox?.listed.length ? ` and ${sandbox.listed.join(", ")}` : "";
  const notes: Record<Access, string> = {
    sandbox:
      `"sandbox" (the default) shows system folders${listed}, read-only, and has no network. It hides home folders, ` +
      "/var, /run, /sys, the server's /tmp, root-only files, other processes and other disks, so what is missing " +
      `there may still exist. \`df -h /\` there reports ${sandbox?.showsRootDisk ? "the server's real root disk" : "the disk of Rove's data folder"}.`,
    network: '"network" is the same sandbox with the network.',
    host: `"host" has no sandbox, shows everything and needs an admin's approval${sandbox ? "; use it only when the sandbox cannot do the job" : ""}.`,
  };
  return levels.map((level) => notes[level]).join(" ");
}

export function createRunCommand(
  shell: ShellFacts,
  defaultAccess: Access,
  runCommand: (command: Command, run: Run) => Promise<Result>,
): Tool {
  const Input = z.strictObject({
    command: z
      .string()
      .regex(/\S/, "Expected a command")
      .refine(
        (text) => Buffer.byteLength(text) <= MAX_COMMAND_BYTES,
        `Longer than ${MAX_COMMAND_BYTES} bytes`,
      )
      .describe("A bash command line"),
    timeoutSeconds: z
      .number()
      .int()
      .min(1)
      .max(3600)
      .optional()
      .describe(`Default ${DEFAULT_TIMEOUT_SECONDS}`),
    access: z.enum(shell.levels).optional().describe(`Default "${defaultAccess}"`),
    reason: z
      .string()
      .max(500)
      .optional()
      .describe("One sentence for the approver on why this is needed"),
  });

  return {
    spec: {
      name: NAME,
      description:
        "Runs a bash command on Rove's server, once a rule or a person allows it, and gives its output. There is no stdin or " +
        "terminal. The working folder belongs to this conversation and lasts between calls. Background " +
        `processes end with the command. Levels of access: ${describeLevels(shell)}`,
      inputSchema: inputSchemaOf(Input),
    },

    async prepare(given) {
      const input = parseInput(Input, given);
      const { access = defaultAccess, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS } = input;
      const { reason: _, ...effective } = { ...input, access, timeoutSeconds };
      const subject = {
        tool: NAME,
        input: effective,
        shell: await parseShell(input.command),
        elevated: access === "sandbox" ? [] : ["access"],
        needsAdmin: access === "host",
      };
      const action = {
        tool: NAME,
        subject,
        summary: `${WHERE[access]}, for up to ${timeoutSeconds} s.`,
      };
      // Leaving the sandbox is always spelled out in the arguments that people see.
      return access === "host"
        ? { ...action, input: { ...input, access }, revision: access, warning: HOST_WARNING }
        : { ...action, input, revision: JSON.stringify([access, shell.sandbox?.listed]) };
    },

    run({ input }, run) {
      const {
        command,
        access = defaultAccess,
        timeoutSeconds = DEFAULT_TIMEOUT_SECONDS,
      } = parseInput(Input, input);
      return runCommand({ command, access, timeoutSeconds }, run);
    },
  };
}
