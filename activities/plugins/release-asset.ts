import { FailedCheck } from "../../core/plugins/release.ts";
import { excerpt } from "../../core/text.ts";
import { allowing } from "../addresses.ts";
import { faultOf, type GitHub, GitHubFault, readAtMost, TIMEOUT_MS } from "../github/client.ts";
import { inRepo } from "../github/git.ts";
import { AddressRefused, createGuardedFetch, Unreachable } from "../guarded-fetch.ts";
import type { Basics } from "../services.ts";

type Rules = Pick<Basics, "settings" | "ownPorts">;

const STORAGE = [
  "https://release-assets.githubusercontent.com",
  "https://objects.githubusercontent.com",
];

/** An Enterprise Server keeps assets at its own address or, with subdomain isolation, under `media`. */
function ownHostsOf({ host }: URL): string[] {
  return [host, `media.${host}`];
}

export function mayServeAssets({ origin }: URL, apiUrl: string): boolean {
  const api = new URL(apiUrl);
  return [...STORAGE, ...ownHostsOf(api).map((host) => `${api.protocol}//${host}`)].includes(
    origin,
  );
}

/** Without the token. The address is itself a short-lived credential, so no message quotes it. */
async function followRedirect(
  rules: Rules,
  location: string,
  maxBytes: number,
): Promise<Buffer | undefined> {
  const api = new URL(rules.settings.ROVE_GITHUB_API_URL);
  const url = URL.parse(location);
  if (!url || !mayServeAssets(url, api.href)) {
    const host = excerpt(url?.host || "an unreadable address", 100);
    throw new FailedCheck(
      "download",
      `GitHub sent the download to ${host}, where it keeps no assets.`,
    );
  }
  const guardedFetch = createGuardedFetch(allowing(rules, ...ownHostsOf(api)));
  let problem = `The download from ${url.host} broke off.`;
  try {
    const response = await guardedFetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (response.ok) return await readAtMost(response.body, maxBytes);
    await response.body?.cancel();
    problem = `${url.host} answered the download with status ${response.status}.`;
  } catch (error) {
    if (error instanceof AddressRefused) throw new FailedCheck("download", error.message);
    if (error instanceof Unreachable) problem = error.message;
  }
  throw new GitHubFault(`${problem} Try again shortly.`, { isPassing: true });
}

/** An asset's bytes as they were uploaded, or undefined if there are more than GitHub said. */
export async function downloadAsset(
  rules: Rules,
  github: GitHub,
  repo: string,
  asset: { id: number; size: number },
): Promise<Buffer | undefined> {
  const { status, headers, data } = await github
    .request<string>("GET /repos/{owner}/{repo}/releases/assets/{asset_id}", {
      ...{ ...inRepo(repo), asset_id: asset.id },
      headers: { accept: "application/octet-stream" },
      request: { parseSuccessResponseBody: false },
    })
    .catch((error) => Promise.reject(faultOf(error)));
  return status === 302
    ? followRedirect(rules, headers.location ?? "", asset.size)
    : readAtMost(data, asset.size);
}
