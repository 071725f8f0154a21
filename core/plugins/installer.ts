import type { Actor } from "../people.ts";
import type { Choice, ConfigurationChange, Seen, SourceChange, Wanted } from "./installation.ts";
import type { Release } from "./release.ts";

/**
 * Every write to an installation. Each throws a `Refusal` and changes nothing, or commits whole and
 * voids the installation's waiting approvals, and gives the new revision.
 * `Tx` is the database's transaction.
 */
export type Installer<Tx = unknown> = {
  setSource(by: Actor, change: SourceChange): Promise<void>;
  /** Fetches, verifies and stores a release. Nothing of it runs. */
  prepare(by: Actor, wanted: Wanted): Promise<Choice>;
  /** Its source must be approved. Storing it again changes nothing, and gives the present revision. */
  store(by: Actor | undefined, release: Release): Promise<Choice>;
  configure(by: Actor, change: ConfigurationChange): Promise<Seen>;
  /** What a person must supply or clear away first, as sentences. It leaves out a proposal's gate. */
  whyNotReady(id: string, digest: string): Promise<string[]>;
  /** `within` runs first in the same transaction, here and in `deactivate`. */
  activate(by: Actor, choice: Choice, within?: (tx: Tx) => Promise<void>): Promise<Seen>;
  deactivate(by: Actor, seen: Seen, within?: (tx: Tx) => Promise<void>): Promise<Seen>;
  prune(by: Actor, choice: Choice): Promise<Seen>;
  remove(by: Actor, seen: Seen): Promise<void>;
};
