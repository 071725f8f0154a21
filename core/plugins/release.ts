import { z } from "zod";
import { Refusal } from "../errors.ts";
import type { ReferenceFile } from "../skills/skill.ts";
import type { Manifest } from "./manifest.ts";

/** The address of a repository or of a page in it, from a browser or from `git remote`. */
const ADDRESS =
  /^(?:(?:https?|ssh):\/\/[^/]+\/|git@[^:/]+:|(?:www\.)?github\.com\/)([^/]+\/[^/?#]+)/;

/** `owner/name` in lower case, however it was typed or pasted. */
export const Repo = z
  .string()
  .max(1000)
  .trim()
  .toLowerCase()
  .overwrite((text) => (ADDRESS.exec(text)?.[1] ?? text).replace(/(\.git)?\/?$/, ""))
  .regex(
    /^[a-z0-9][\w-]{0,99}\/(?!\.\.?$)[\w.-]{1,100}$/,
    "Expected a GitHub repository as owner/name",
  );

export const Tag = z
  .string()
  .trim()
  .max(200)
  .regex(/^(?!.*\.\.)[A-Za-z0-9][\w./-]*$/, "Expected a tag such as v1.2.0");

export const Format = z.enum(["rove", "claude-code", "cursor", "codex-skill"]);
export type Format = z.infer<typeof Format>;

/** Evidence that is missing or wrong. `check` is a short name that never changes. */
export class FailedCheck extends Refusal {
  override name = "FailedCheck";
  readonly check: string;

  constructor(check: string, message: string) {
    super(422, message);
    this.check = check;
  }
}

/** A check that passed, and what it found, as a sentence for people. */
export type Evidence = { check: string; found: string };

export type LeftOut = { what: string; why: string };

export type Provenance = {
  /** Every file that the release was made from, sorted by path. */
  files: { path: string; sha256: string }[];
  /** What a foreign manifest says of itself, such as its author and homepage. Nothing verifies it. */
  publisher: { label: string; value: string }[];
  /** The licence and notice files at the root of an imported repository. */
  licenses: ReferenceFile[];
};

/** A verified release, as plain JSON. */
export type Release = {
  repo: string;
  tag: string;
  format: Format;
  releaseId: number;
  /** Null for an import, which is read from the commit. */
  assetId: number | null;
  commit: string;
  /** SHA-256 in lower-case hex: of the asset's bytes, or of all that an import read and made. */
  digest: string;
  manifest: Manifest;
  /** The other text files of the skills that have any, by the skill's `name` in the manifest. */
  references: { skill: string; files: ReferenceFile[] }[];
  leftOut: LeftOut[];
  provenance: Provenance;
  checks: Evidence[];
};
