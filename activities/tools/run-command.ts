import { z } from "zod";
import type { Access, Command, ShellFacts } from "../../core/shell.ts";
import { parseShell } from "../shell/parse.ts";
import { inputSchemaOf, parseInput, type Result, type Run, type Tool } from "./tool.ts";

const NAME = "run_command";
const DEFAULT_TIMEOUT_SECONDS = 30;
/** Linux takes no single argument above 128 KiB. */
const MAX_COMMAND_BYTES = 100_000;

const HOST_WARNING =
  "No sandbox: this command can read and change anything that Rove's own account can, Rove's data and secrets included.";

function describePlace({ sandbox }: ShellFacts, access: Access): string {
  if (access === "host") return "Runs directly on the server";
  const place = sandbox?.kind === "railway" ? "on a new Railway machine" : "in the sandbox";
  return `Runs ${place}, with ${access === "network" ? "the" : "no"} network`;
}

function describeSandbox(sandbox: NonNullable<ShellFacts["sandbox"]>): string {
  if (sandbox.kind === "railway") {
    return (
      '"sandbox" (the default) is a new, empty Debian machine for each call, without root or network. It is not ' +
      "Rove's server, and shows none of that server's files, disks or processes. No file lasts from one call " +
      'to the next, so do a whole job in one command. "network" is the same with the internet, but no private network.'
    );
  }
  const listed = sandbox.listed.length > 0 ? ` and ${sandbox.listed.join(", ")}` : "";
  return (
    `"sandbox" (the default) shows system folders${listed}, read-only, and has no network. It hides home folders, ` +
    "/var, /run, /sys, the server's /tmp, root-only files, other processes and other disks, so what is missing " +
    `there may still exist. \`df -h /\` there reports ${sandbox.showsRootDisk ? "the server's real root disk" : "the disk of Rove's data folder"}. ` +
    '"network" is the same sandbox with the network.'
  );
}

function describeTool({ levels, sandbox }: ShellFacts): string {
  const isRemote = sandbox?.kind === "railway";
  const host = `"host" has no sandbox, shows everything and needs an admin's approval${sandbox ? "; use it only when the sandbox cannot do the job" : ""}.`;
  return [
    `Runs a bash command${isRemote ? "" : " on Rove's server"}, once a rule or a person allows it, and gives its output.`,
    "There is no stdin or terminal.",
    !isRemote && "The working folder belongs to this conversation and lasts between calls.",
    "Background processes end with the command. Levels of access:",
    sandbox && describeSandbox(sandbox),
    levels.includes("host") && host,
  ]
    .filter(Boolean)
    .join(" ");
}

export function createRunCommand(
  shell: ShellFacts,
  defaultAccess: Access,
  runCommand: (command: Command, run: Run) => Promise<Result>,
): Tool {
  const shown = shell.sandbox?.kind === "bubblewrap" ? shell.sandbox.listed : shell.sandbox?.kind;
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
      description: describeTool(shell),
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
        summary: `${describePlace(shell, access)}, for up to ${timeoutSeconds} s.`,
      };
      // Leaving the sandbox is always spelled out in the arguments that people see.
      return access === "host"
        ? { ...action, input: { ...input, access }, revision: access, warning: HOST_WARNING }
        : { ...action, input, revision: JSON.stringify([access, shown]) };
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
