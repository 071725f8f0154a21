/** Of `rove-plugin.json`, which holds every skill that a proposal ever added. */
export const MAX_MANIFEST_BYTES = 64 * 2 ** 20;

/** How long each of a manifest's lists may be. */
export const MAX_COUNT = {
  operations: 64,
  pages: 32,
  skills: 1000,
  servers: 32,
  settings: 64,
  secrets: 32,
  capabilities: 64,
} as const;

/** In UTF-16 code units. */
export const MAX_LENGTH = {
  description: 2000,
  operationDescription: 4000,
  page: 64_000,
  markdown: 256_000,
  instructions: 32_000,
  setting: 2000,
  url: 2000,
} as const;

export const MAX_SOURCE_BYTES = 2 * 2 ** 20;

/** In all texts together, because each may grow to a setting's whole length. */
export const MAX_SETTING_REFERENCES = 10_000;
