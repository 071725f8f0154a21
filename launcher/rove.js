/** The `rove` command's way to a recent Node and, for `serve`, to the server's programs. */
import { existsSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { handOver, SetupError } from "./children.js";
import { serverNeeds } from "./needs.js";
import { MAIN, ROOT } from "./places.js";
import { downloadTemporal, nodeIsRecent, PROGRAMS, providePrograms } from "./programs.js";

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

  if (!asksAboutRove && (isServer || !nodeIsRecent())) {
    const needs = isServer ? serverNeeds(args.slice(1)) : [];
    const node = await providePrograms(needs);
    if (needs.includes(PROGRAMS.temporal)) await downloadTemporal(node);
    // Without `--`, Node would take `--env-file` for its own option of that name.
    if (!nodeIsRecent()) return handOver([node, "--", MAIN, ...args], { isServer });
  }
  await import(pathToFileURL(MAIN).href);
}
