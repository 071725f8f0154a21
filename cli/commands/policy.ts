import { statSync } from "node:fs";
import type { Output } from "../../core/api/client.ts";
import { MAX_YAML_LENGTH } from "../../core/api/policy.ts";
import { Refusal } from "../../core/errors.ts";
import { Channel, Role } from "../../core/people.ts";
import type { Verdict } from "../../core/policy/judge.ts";
import { describeRequirement } from "../../core/policy/requirements.ts";
import { nextOpening } from "../../core/policy/windows.ts";
import { plural } from "../../core/text.ts";
import { connect } from "../connect.ts";
import { CommandError } from "../errors.ts";
import { fileName, readText } from "../files.ts";
import { checked, parseInput } from "../options.ts";
import { done, stdout } from "../terminal/screen.ts";
import { duration, exactly } from "../terminal/time.ts";
import { paragraph } from "../terminal/wrap.ts";

export type CheckOptions = {
  file?: string;
  role?: string;
  channel?: string;
  access?: string;
  tool?: string;
  input?: string;
  json?: boolean;
};

const COLOURS = { allow: "green", ask: "yellow", deny: "red" } as const;

export async function getPolicy(): Promise<void> {
  const { yaml } = await (await connect()).call("getPolicy");
  await stdout.data(yaml);
  if (stdout.stream.isTTY) stdout.endLine();
}

export async function setPolicy(file: string): Promise<void> {
  const server = await connect();
  const saved = await withFile(file, (yaml) => server.call("setPolicy", { body: { yaml } }));
  showPolicy(`Saved as version ${saved.version}`, saved);
}

export async function checkPolicy(
  argument: string | undefined,
  { file, json, ...call }: CheckOptions,
): Promise<void> {
  const isBare = Object.keys(call).length === 0;
  if (isBare && file !== undefined && argument === undefined) return validate(file, json);
  if (isBare && file === undefined && argument && namesFile(argument))
    return validate(argument, json);
  if (argument === undefined && call.input === undefined && call.tool === undefined) {
    throw new CommandError("Give a command line in quotes, a YAML file, or --tool with --input.");
  }

  const body = {
    tool: call.tool ?? "run_command",
    input: {
      ...parseInput(call.input ?? "{}"),
      ...(argument !== undefined && { command: argument }),
      ...(call.access !== undefined && { access: call.access.toLowerCase() }),
    },
    role: checked("--role", Role.optional(), call.role?.toLowerCase()),
    channel: checked("--channel", Channel.optional(), call.channel?.toLowerCase()),
  };
  const server = await connect();
  const ask = (yaml?: string): Promise<Verdict> =>
    server.call("checkPolicy", {
      body: { ...body, ...(yaml !== undefined && { draft: { yaml } }) },
    });
  const verdict = await (file === undefined ? ask() : withFile(file, ask));
  if (json) stdout.json(verdict);
  else showVerdict(verdict);
}

/** `kubectl apply -f app.yaml` and `./deploy.sh` are commands; a mistyped `polcy.yaml` is not. */
function namesFile(argument: string): boolean {
  if (/^(-|\S+\.ya?ml)$/i.test(argument)) return true;
  try {
    const stats = statSync(argument);
    return !stats.isDirectory() && (/\.ya?ml$/i.test(argument) || (stats.mode & 0o111) === 0);
  } catch {
    return false;
  }
}

async function validate(file: string, json: boolean | undefined): Promise<void> {
  const server = await connect();
  const { yaml: _, ...policy } = await withFile(file, (yaml) =>
    server.call("validatePolicy", { body: { yaml } }),
  );
  if (json) stdout.json(policy);
  else showPolicy(`${fileName(file)} is valid`, policy);
}

/** Sends the file's text, and puts its name before each line that the server finds fault with. */
async function withFile<T>(file: string, send: (yaml: string) => Promise<T>): Promise<T> {
  return send(await readText(file, MAX_YAML_LENGTH)).catch((error: unknown) => {
    if (!(error instanceof Refusal) || !/^line \d+: /.test(error.message)) throw error;
    const problems = error.message.split(/; (?=line \d+: )/);
    throw new CommandError(...problems.map((problem) => `${fileName(file)}: ${problem}`));
  });
}

function showPolicy(
  what: string,
  { rules, presets, warnings }: Omit<Output<"validatePolicy">, "yaml">,
): void {
  const counts = Object.entries(Object.groupBy(rules, ({ decision }) => decision))
    .map(([decision, list]) => `${list.length} ${decision}`)
    .join(", ");
  const parts = [
    plural(rules.length, "rule") + (counts && ` (${counts})`),
    ...presets.map((name) => `the ${name} preset`),
  ];
  done(`${what}: ${parts.join(" and ")}.`);
  for (const warning of warnings) paragraph(stdout, "yellow", `Warning: ${warning}`);
}

function showVerdict(verdict: Verdict): void {
  const { decision, explanation, requirements, expiresInSeconds, windows = [] } = verdict;
  stdout.line([["bold", COLOURS[decision]], decision]);
  // It names the rule, if there is one.
  paragraph(stdout, [], explanation);
  for (const each of requirements) {
    const rule = requirements.length > 1 ? ` ("${each.rule}")` : "";
    const why = each.reason && !explanation.includes(each.reason) ? ` ${each.reason}` : "";
    paragraph(stdout, [], `Needs ${describeRequirement(each)}${rule}.${why}`);
  }
  if (expiresInSeconds) stdout.line(`Expires after ${duration(expiresInSeconds)}.`);
  const now = new Date();
  const next = windows.length > 0 && nextOpening(windows, now);
  if (!next) return;
  const [state, until] = next.opensAt > now ? ["closed", next.opensAt] : ["open", next.closesAt];
  stdout.line(`Its window is ${state} until ${exactly(until.toISOString())}.`);
}
