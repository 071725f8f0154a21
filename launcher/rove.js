/** The `rove` command's way to a recent Node and, for `serve`, to the server's programs. */
import { existsSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { handOver, SetupError } from "./children.js";
import { serverNeeds } from "./needs.js";
import { MAIN, onPath, ROOT } from "./places.js";
import {
  addPresentPrograms,
  downloadTemporal,
  nodeIsRecent,
  PROGRAMS,
  providePrograms,
} from "./programs.js";

const ANSWERED_ON_ANY_NODE = ["--help", "-h", "--version", "-V"];

/**
 * @param {string[]} args
 * @returns {Promise<void>}
 */
export async function rove(args) {
  if (!existsSync(MAIN))
    throw new SetupError(`Rove is not built; run \`npm run build\` in ${ROOT}`);
  const asksAboutRove =
    args[0] === "help" || args.some((arg) => ANSWERED_ON_ANY_NODE.includes(arg));
  const isServer = args[0] === "serve";

  if (!asksAboutRove && ["doctor", "backup", "restore"].includes(args[0] ?? ""))
    await prepareToOperate(args);
  if (!asksAboutRove && (isServer || !nodeIsRecent())) {
    const needs = isServer ? serverNeeds(args.slice(1)) : [];
    const node = await providePrograms(needs);
    if (needs.includes(PROGRAMS.temporal)) await downloadTemporal(node);
    // Without `--`, Node would take `--env-file` for its own option of that name.
    if (!nodeIsRecent()) return handOver([node, "--", MAIN, ...args], { isServer });
  }
  await import(pathToFileURL(MAIN).href);
}

/**
 * @param {string[]} args
 * @returns {Promise<void>}
 */
async function prepareToOperate([command, ...args]) {
  const needs = serverNeeds(args);
  // A new embedded database is made by the Postgres that will serve it.
  if (command === "restore" && needs.includes(PROGRAMS.postgres)) await providePrograms(needs);
  addPresentPrograms();
  if (command !== "doctor" && onPath("pg_dump").length === 0)
    await providePrograms([PROGRAMS.postgres]);
}
