import type { McpAdapter } from "../../core/mcp.ts";
import type { Seen } from "../../core/plugins/installation.ts";
import type { Installer } from "../../core/plugins/installer.ts";
import { followUp } from "../../core/workflows.ts";
import { voidApprovals } from "../../db/approvals/void.ts";
import type { Tx } from "../../db/database.ts";
import {
  activate,
  deactivate,
  noticeEnvironment,
  refuseGated,
  refuseNotReady,
  remove,
  setSource,
} from "../../db/plugins/activation.ts";
import { configure, prune, refuseStale, type Written } from "../../db/plugins/change.ts";
import { readRow } from "../../db/plugins/read.ts";
import { whyNotReady } from "../../db/plugins/readiness.ts";
import { readSourceToken, refuseUnapproved } from "../../db/plugins/sources.ts";
import { storeRelease } from "../../db/plugins/store.ts";
import { outdateActivations } from "../../db/proposals/change.ts";
import type { ProposalRow } from "../../db/proposals/read.ts";
import type { Basics } from "../services.ts";

type Checks = typeof import("./installer-checks.ts");

export function createInstaller(
  basics: Basics,
  mcp: McpAdapter,
): Installer<Tx> & { noticeEnvironment(): Promise<void> } {
  const { db, keys, workflows } = basics;
  const checks = (): Promise<Checks> => import("./installer-checks.ts");

  async function outdateProposals(
    because: string,
    isOutdated: (row: ProposalRow) => boolean,
  ): Promise<void> {
    for (const followup of await outdateActivations(db, because, isOutdated))
      await followUp(workflows, followup);
  }

  /** Follows every committed write. `what` completes "the plugin … ". */
  async function outdate(written: Written, what: string): Promise<Seen> {
    const { id, revision, pluginId, sources } = written;
    const because = `the plugin ${pluginId} ${what}`;
    await outdateProposals(
      because,
      ({ facts }) => facts.installationId === id && facts.revision !== revision,
    );
    if (sources.length > 0) {
      const isOwn = (tool: string): boolean => sources.some((name) => tool.startsWith(`${name}/`));
      await followUp(workflows, await voidApprovals(db, isOwn, because));
      await mcp.closeOutdated();
    }
    return { id, revision };
  }

  const store: Installer["store"] = async (by, release) => {
    await (await import("./interpreter.ts")).refuseUnusable(release.manifest);
    const written = await storeRelease(db, by, release);
    return { ...(await outdate(written, "had another version prepared")), digest: release.digest };
  };

  return {
    store,

    async prepare(by, wanted) {
      await refuseUnapproved(db, wanted.repo);
      const token = await readSourceToken(db, keys.secret, wanted.repo);
      const { fetchRelease } = await import("./release.ts");
      return store(by, await fetchRelease(basics, { ...wanted, token }));
    },

    async whyNotReady(id, digest) {
      const row = await readRow(db, id);
      const { manifest, skills } = await (await checks()).readCandidate(db, row, digest);
      const names = skills.map(({ name }) => name);
      return whyNotReady(db, basics, row, manifest, names);
    },

    async activate(by, choice, within) {
      const { readCandidate, tryOut } = await checks();
      const row = await readRow(db, choice.id);
      refuseStale(row, choice);
      const candidate = await readCandidate(db, row, choice.digest);
      // Asked now as well as in the transaction, so that no server is contacted without its grant.
      if (!within) await refuseGated(db, row, candidate);
      await refuseNotReady(db, basics, row, candidate);
      const servers = await tryOut(basics, mcp, row, candidate);
      const written = await activate(db, basics, by, choice, { ...candidate, servers }, within);
      return outdate(written, "was activated anew");
    },

    async setSource(by, change) {
      for (const written of await setSource(db, keys.secret, by, change))
        await outdate(written, "had its source revoked");
      // An installation that is not active keeps its revision through this.
      if (!change.approved)
        await outdateProposals("its source was revoked", ({ repo }) => repo === change.repo);
    },

    configure: async (by, change) =>
      outdate(await configure(db, keys, by, change), "had its configuration changed"),
    deactivate: async (by, seen, within) =>
      outdate(await deactivate(db, keys.secret, by, seen, within), "was deactivated"),
    prune: async (by, choice) => outdate(await prune(db, by, choice), "had a version pruned"),

    async remove(by, seen) {
      await outdate(await remove(db, keys.secret, by, seen), "was removed");
    },

    async noticeEnvironment() {
      for (const written of await noticeEnvironment(db, basics))
        await outdate(written, "had a secret changed in the environment");
    },
  };
}
