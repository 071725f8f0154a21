import { readFile } from "node:fs/promises";
import { parseEnv } from "node:util";
import { StartError } from "../../core/errors.ts";
import { parseSettings, type Settings } from "../../core/settings.ts";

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
  return parseEnv(text);
}
