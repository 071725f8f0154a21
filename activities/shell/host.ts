import { homedir } from "node:os";
import { execa } from "execa";
import { CLEAN_ENVIRONMENT, type Enclosure } from "./execute.ts";

// Waits for its stdin to close, which also happens when Rove is killed. Then it ends the command's
// process group and, on Linux, whatever left the group but still carries the call's mark.
const REAPER = `
read -r group; read -r _
signal() {
  local found=1
  [ -n "$group" ] && kill -"$1" -- "-$group" && found=0
  for file in $(grep -lzxF "$mark" /proc/[0-9]*/environ); do
    file=\${file#/proc/}; kill -"$1" "\${file%/environ}" && found=0
  done
  return $found
}
mark=$1
signal TERM && sleep 0.5 && signal KILL && signal KILL`;

/** No sandbox: a process namespace would hide the very processes that this level is asked to show. */
export function encloseOnHost(folder: string, callId: string): Enclosure {
  const reaper = execa(
    "bash",
    ["--noprofile", "--norc", "-c", REAPER, "rove-reaper", `ROVE_CALL=${callId}`],
    {
      env: CLEAN_ENVIRONMENT,
      extendEnv: false,
      stdio: ["pipe", "ignore", "ignore"],
      detached: true,
      reject: false,
    },
  );
  return {
    prefix: [],
    cwd: folder,
    env: {
      ...CLEAN_ENVIRONMENT,
      PATH: process.env.PATH ?? CLEAN_ENVIRONMENT.PATH,
      HOME: homedir(),
      ROVE_CALL: callId,
    },
    started: (pid) => reaper.stdin.write(`${pid}\n`),
    async end() {
      reaper.stdin.end();
      await reaper;
    },
  };
}
