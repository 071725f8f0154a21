import { isJsonObject, type Json } from "../../../core/json.ts";
import { Version } from "../../../core/plugins/fields.ts";
import { MAX_LENGTH } from "../../../core/plugins/limits.ts";
import type { Manifest } from "../../../core/plugins/manifest.ts";
import { FailedCheck, type Provenance } from "../../../core/plugins/release.ts";
import type { Layout } from "./layout.ts";
import { whyComponent } from "./leftovers.ts";
import { type Source, shown } from "./source.ts";

const PUBLISHER = {
  author: "Author",
  homepage: "Homepage",
  repository: "Repository",
  license: "License",
  keywords: "Keywords",
};
const COMMON_KEYS = [
  "$schema",
  "name",
  "displayName",
  "version",
  "description",
  "skills",
  "mcpServers",
  ...Object.keys(PUBLISHER),
];
const OWN_KEYS = {
  "claude-code": ["userConfig"],
  cursor: ["rules", "variables", "logo"],
  "codex-skill": [],
};

/** Other tools allow dots, capitals and a first digit. Empty if the name has no Latin letter or digit. */
export function toSlug(name: string, prefix: string): string {
  const plain = name.slice(0, 1000).normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const slug = plain.match(/[a-z0-9]+/g)?.join("-") ?? "";
  return (/^\d/.test(slug) ? `${prefix}-${slug}` : slug).slice(0, 80).replace(/-$/, "");
}

export function textOf(value: Json | undefined): string {
  return typeof value === "string" ? value.trim() : "";
}

/** `v1.2` is 1.2.0, and `tools--v1.2.3` is 1.2.3. A suffix such as `-beta` cannot be kept. */
function toVersion(text: string): string | undefined {
  const parts = /^(?:[a-z][\w/-]*[/_-])?v?(\d+(?:\.\d+){0,2})$/i
    .exec(text.slice(0, 250))?.[1]
    ?.split(".");
  const numbers =
    parts && [...parts, "0", "0"].slice(0, 3).map((part) => part.replace(/^0+(?=\d)/, ""));
  return Version.safeParse(numbers?.join(".")).data;
}

function chooseVersion(source: Source, { declared, file }: Layout, tag: string): string {
  const own = toVersion(textOf(declared.version));
  const version = own ?? toVersion(tag);
  if (!version) {
    const places = file ? `${shown(file)} or the tag ${tag}` : `The tag ${tag}`;
    throw new FailedCheck("manifest", `${places} must give a version such as 1.2.0.`);
  }
  if (!own && declared.version !== undefined)
    source.leaveOut(`${file}: version`, `It is not like 1.2.0, so the tag's ${version} is used.`);
  return version;
}

/** `fallbacks` are names for a plugin that gives itself none, best first. */
export function readIdentity(
  source: Source,
  layout: Layout,
  tag: string,
  fallbacks: string[],
): Pick<Manifest, "id" | "name" | "version" | "description"> {
  const { declared, file, format } = layout;
  const known = [...COMMON_KEYS, ...OWN_KEYS[format]];
  for (const key of Object.keys(declared).filter((each) => !known.includes(each)))
    source.leaveOut(`${file}: ${key}`, whyComponent(key) ?? "Rove does not know this key.");
  const id =
    [textOf(declared.name), ...fallbacks].map((name) => toSlug(name, "plugin")).find(Boolean) ??
    "plugin";
  return {
    id,
    name: shown(textOf(declared.displayName), 80) || id,
    version: chooseVersion(source, layout, tag),
    description: shown(textOf(declared.description), MAX_LENGTH.description),
  };
}

export function readPublisher({ declared }: Layout): Provenance["publisher"] {
  return Object.entries(PUBLISHER).flatMap(([key, label]) => {
    const given = declared[key];
    const parts = isJsonObject(given) ? [given.name, given.email, given.url] : [given].flat();
    const value = shown(parts.map(textOf).filter(Boolean).join(", "), 500);
    return value ? { label, value } : [];
  });
}
