import { Refusal } from "../../core/errors.ts";
import type { McpAdapter } from "../../core/mcp.ts";
import { partFor, settingsOf } from "../../core/plugins/configuration.ts";
import { skillsOf } from "../../core/plugins/manifest.ts";
import type { Db } from "../../db/database.ts";
import type { Candidate } from "../../db/plugins/activation.ts";
import { resolveSecrets } from "../../db/plugins/active.ts";
import { type InstallationRow, readPrepared } from "../../db/plugins/read.ts";
import { type PlannedServer, planServers } from "../../db/plugins/servers.ts";
import type { Basics } from "../services.ts";
import { whyUnrunnable } from "./interpreter.ts";

export async function readCandidate(
  db: Db,
  row: InstallationRow,
  digest: string,
): Promise<Candidate> {
  const { manifest, references } = await readPrepared(db, row.id, digest);
  const filesOf = new Map<string | undefined, (typeof references)[number]["files"]>(
    references.map(({ skill, files }) => [skill, files]),
  );
  const skills = skillsOf(manifest, settingsOf(manifest, row.configuration)).map(
    (skill, index) => ({ ...skill, files: filesOf.get(manifest.skills[index]?.name) ?? [] }),
  );
  return { digest, manifest, skills };
}

/**
 * The checks that reach outside Postgres. Gives the servers with their tools. One that has no token
 * and wants a sign-in passes, because nobody can sign in to a server before it exists.
 */
export async function tryOut(
  basics: Basics,
  mcp: McpAdapter,
  row: InstallationRow,
  { manifest }: Candidate,
): Promise<PlannedServer[]> {
  const { db, keys } = basics;
  const fault = manifest.execution && (await whyUnrunnable(manifest.execution.source));
  if (fault) throw new Refusal(422, `The plugin's code cannot run. ${fault}`);
  const secrets = await resolveSecrets(db, basics, row.id, partFor(manifest, row.configuration));
  const servers = await planServers(db, keys.secret, row.id, manifest, secrets);
  return Promise.all(
    servers.map(async (server) => {
      const findings = await mcp.discover(server);
      const hasToken = "token" in server.target && server.target.token !== "";
      if (findings.status === "down" || (findings.status === "needs-sign-in" && hasToken))
        throw new Refusal(
          422,
          `Rove could not list the tools of the MCP server ${server.name}, so nothing was changed. ${findings.message}`,
        );
      return { ...server, findings };
    }),
  );
}
