import type { ColumnType, Generated } from "kysely";
import type { Configuration } from "../../core/plugins/configuration.ts";
import type { Outline } from "../../core/plugins/installation.ts";
import type { Manifest } from "../../core/plugins/manifest.ts";
import type { Format, Release } from "../../core/plugins/release.ts";
import type { JsonColumn } from "../columns.ts";

/** The bulk of a release, which only a review and an activation read. */
export type Contents = Pick<Manifest, "skills"> &
  Pick<Release, "releaseId" | "references" | "leftOut" | "provenance" | "checks">;

/** What admins had switched off, so that it stays off when it goes with one version and returns with another. */
export type SwitchedOff = { tools: [server: string, tools: string[]][]; skills: string[] };

type Optional<T> = ColumnType<T | null, string | null | undefined, string | null>;

export type PluginTables = {
  pluginSources: { repo: string; approved: boolean; hasToken: Generated<boolean> };
  pluginPins: {
    digest: string;
    repo: string;
    pluginId: string;
    version: string;
    format: Format;
    tag: string;
    commit: string;
    assetId: ColumnType<string | null, number | null, never>;
  };
  pluginInstallations: {
    id: string;
    repo: string;
    pluginId: string;
    revision: string;
    /** What the next activation will use. */
    configuration: JsonColumn<Configuration>;
    activeDigest: string | null;
    activeConfiguration: Optional<Configuration>;
    /** A keyed digest of the active secrets, by which a changed environment is noticed. */
    secretsDigest: Generated<string>;
    switchedOff: ColumnType<SwitchedOff, never, string>;
  };
  /** Pruning empties `manifest` and `contents`. */
  pluginVersions: {
    digest: string;
    installationId: string;
    name: string;
    manifest: Optional<Outline>;
    contents: Optional<Contents>;
    preparedAt: Generated<Date>;
    activatedAt: Date | null;
  };
};
