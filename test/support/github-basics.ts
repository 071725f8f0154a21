import type { Settings } from "../../core/settings.ts";

/** What Rove's GitHub code needs, to be called without a server. */
export function basicsFor(github: { url: string }, settings: Partial<Settings> = {}) {
  const defaults = { ROVE_URL: "http://localhost:3000", ROVE_ALLOWED_PRIVATE_HOSTS: [] };
  return {
    settings: { ...defaults, ROVE_GITHUB_API_URL: github.url, ...settings } as Settings,
    ownPorts: [] as number[],
  };
}
