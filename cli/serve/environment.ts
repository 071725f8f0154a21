import { readFile } from "node:fs/promises";
import { parseEnv } from "node:util";
import { StartError } from "../../core/errors.ts";
import { parseSettings, type Settings } from "../../core/settings.ts";

const SETTING_WITHOUT_EQUALS = /^(PORT|(ROVE|DATABASE|TEMPORAL|RAILWAY|OPENAI)_\w+)\b(?!\s*=)/;

/**
 * The settings from the environment and, beneath it, from a file. The file's values stay out of
 * `process.env`, where libraries and child processes would see them.
 */
export async function readSettings(
  envFile: string | undefined,
  environment: NodeJS.ProcessEnv,
): Promise<Settings> {
  return parseSettings({ ...(envFile && (await readEnvFile(envFile))), ...environment });
}

async function readEnvFile(file: string): Promise<NodeJS.Dict<string>> {
  const bytes = await readFile(file).catch(({ code }: NodeJS.ErrnoException) => {
    throw new StartError(`Rove cannot read the settings file ${file} (${code}).`);
  });
  const text = new TextDecoder().decode(bytes);
  // UTF-16 would parse without complaint, into names that match no setting.
  if (text.includes("\0"))
    throw new StartError(`The settings file ${file} must be saved as UTF-8.`);
  // After `NAME= ` with its trailing space, parseEnv would take the next line for the value.
  const lines = text.split(/\r\n?|\n/).map((line) => line.trim());
  const wrong = lines.findIndex((line) => SETTING_WITHOUT_EQUALS.test(line));
  if (wrong >= 0)
    throw new StartError(`Line ${wrong + 1} of ${file} must have the form NAME=value.`);
  return parseEnv(lines.join("\n"));
}
