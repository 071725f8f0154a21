import { createRunCommand } from "../../activities/tools/run-command.ts";
import { judge } from "../../core/policy/judge.ts";
import { Policy } from "../../core/policy/rules.ts";

export const tool = createRunCommand({ levels: ["sandbox", "network", "host"] }, "sandbox");

export function policyOf(rules: object[], presets: string[] = []): Policy {
  return Policy.parse({ presets, rules: rules.map((rule) => ({ tool: "run_command", ...rule })) });
}

export async function subjectOf(command: string, options = {}) {
  return (await tool.prepare({ command, ...options })).subject;
}

export async function judgeCommand(
  policy: Policy,
  command: string,
  { role = "member", channel = "web", ...options } = {},
) {
  return judge(policy, await subjectOf(command, options), { role, channel });
}
