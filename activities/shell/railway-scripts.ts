/**
 * What root runs on a Railway machine. Even an isolated one reaches the internet, so the `sandbox`
 * level builds its own walls there: no network, and no root with which to get it back.
 */
import type { Access, Command } from "../../core/shell.ts";
import { CLEAN_ENVIRONMENT } from "./execute.ts";

const NOBODY = 65_534;
/** For when Rove stalls, and neither ends the command nor hangs up. */
const OVERTIME_SECONDS = 15;

/** The words that come before a script, which then runs within the walls. */
function confined(access: Access): string {
  const environment = Object.entries({ ...CLEAN_ENVIRONMENT, HOME: "/workspace" });
  return [
    `unshare ${access === "network" ? "" : "--net "}--pid --fork --kill-child --mount-proc`,
    `setpriv --reuid=${NOBODY} --regid=${NOBODY} --clear-groups --no-new-privs`,
    "--inh-caps=-all --bounding-set=-all --pdeathsig keep",
    `env -i ${environment.map((pair) => pair.join("=")).join(" ")}`,
    "bash --noprofile --norc -c",
  ].join(" ");
}

export function checkScript(access: Access): string {
  const network = "$(readlink /proc/self/ns/net)";
  return `install -d -o ${NOBODY} -g ${NOBODY} -m 700 /workspace || exit
echo "Outside: ${network}"
${confined(access)} 'echo "Inside: ${network}"; cat /proc/self/status'`;
}

/** Reads what `checkScript` printed. */
export function whyUnconfined(access: Access, stdout: string, stderr: string): string | undefined {
  const fact = (name: string): string | undefined =>
    new RegExp(`^${name}:\\s+(\\S+)`, "m").exec(stdout)?.[1];
  const [outside, inside] = [fact("Outside"), fact("Inside")];
  if (!outside || !inside) return stderr.trim().split("\n").at(-1) || "the check gave no answer";
  if (access !== "network" && inside === outside) return "the command would have the network";
  const isPowerless =
    fact("Uid") === String(NOBODY) && Number(fact("CapEff")) === 0 && fact("NoNewPrivs") === "1";
  return isPowerless ? undefined : "the command would have root's powers";
}

/**
 * Runs what its input holds before a NUL. One pipe keeps stdout and stderr in order, and is opened
 * up so that the command can write to /dev/stderr. Its children end with its process namespace.
 */
export function commandScript({ access, timeoutSeconds }: Command): string {
  const limit = `timeout --foreground --signal=KILL ${timeoutSeconds + OVERTIME_SECONDS}`;
  return `set -o pipefail
LC_ALL=C IFS= read -r -d '' line && cd /workspace || exit
{ chmod 666 /proc/self/fd/1
  ${limit} ${confined(access)} 'bash --noprofile --norc -c -- "$1"; exit' bash "$line"
} </dev/null 2>&1 | cat`;
}
