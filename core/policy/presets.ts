import type { Policy, PresetName, Rule } from "./rules.ts";

function allow(preset: PresetName, exact: boolean, commands: string[]): Rule[] {
  return commands.map((command) => ({
    name: `${preset} preset: ${command}`,
    tool: "run_command",
    command: command.split(" "),
    exact,
    decision: "allow",
  }));
}

export const PRESETS: Record<PresetName, Rule[]> = {
  status: [
    ...allow("status", false, ["df", "free", "id", "nproc", "pwd", "uname", "whoami"]),
    // With other arguments these read a file or change a setting, as in `date -f` and `hostname -F`.
    ...allow("status", true, ["date", "date -u", "hostname", "uptime", "uptime -p"]),
  ],
};

export function allRules({ presets, rules }: Policy): Rule[] {
  return [...rules, ...presets.flatMap((name) => PRESETS[name])];
}
