import { readFileSync } from "node:fs";
import * as util from "node:util";
import { PROGRAMS } from "./programs.js";

/**
 * The programs that `rove serve` needs: none for a service that its settings place outside.
 * @param {string[]} args What follows `serve`.
 * @returns {import("./programs.js").Program[]}
 */
export function serverNeeds(args) {
  const { values } = util.parseArgs({
    args,
    options: { "env-file": { type: "string" } },
    strict: false,
  });
  const settings = { ...readEnvFile(values["env-file"]), ...process.env };
  return [
    ...(settings.DATABASE_URL?.trim() ? [] : [PROGRAMS.postgres]),
    ...(settings.TEMPORAL_ADDRESS?.trim() ? [] : [PROGRAMS.temporal]),
    PROGRAMS.sandbox,
  ];
}

/**
 * @param {string | boolean | undefined} file
 * @returns {NodeJS.Dict<string>}
 */
function readEnvFile(file) {
  if (typeof file !== "string") return {};
  try {
    const lines = readFileSync(file, "utf8").split(/\r\n?|\n/);
    return util.parseEnv(lines.map((line) => line.trim()).join("\n"));
  } catch {
    // The server reads the file again, and says what is wrong with it.
    return {};
  }
}
