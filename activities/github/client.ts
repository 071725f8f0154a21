import type { Octokit, RequestError } from "octokit";
import { Refusal } from "../../core/errors.ts";
import { isJsonObject } from "../../core/json.ts";
import { MAX_MANIFEST_BYTES } from "../../core/plugins/limits.ts";
import { excerpt, plural } from "../../core/text.ts";
import type { Basics } from "../services.ts";

export type GitHub = Octokit;

/** Later versions drop a pull request's `merge_commit_sha`. */
const API_VERSION = "2022-11-28";
export const TIMEOUT_MS = 60_000;
const MAX_REPLY_BYTES = MAX_MANIFEST_BYTES;

type Details = { isPassing?: boolean; retryAfterMs?: number; githubStatus?: number };

/** A request to GitHub that failed. The message is fit to show. */
export class GitHubFault extends Refusal {
  override name = "GitHubFault";
  /** The same request may work later. A write that failed this way may still have taken effect. */
  readonly isPassing: boolean;
  /** Set for a rate limit. */
  readonly retryAfterMs: number | undefined;
  /** Absent if no answer came. */
  readonly githubStatus: number | undefined;

  constructor(message: string, { isPassing = false, retryAfterMs, githubStatus }: Details = {}) {
    super(isPassing ? 502 : 422, message);
    this.isPassing = isPassing;
    this.retryAfterMs = retryAfterMs;
    this.githubStatus = githubStatus;
  }
}

/** Undefined as soon as the body passes the limit. */
export async function readAtMost(
  body: AsyncIterable<Uint8Array> | null,
  maxBytes: number,
): Promise<Buffer<ArrayBuffer> | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/**
 * Reads the whole reply here, because Octokit takes one that breaks off for an empty success.
 * It follows no redirect, so the token goes nowhere else and a renamed repository is not taken for the approved one.
 */
async function send(origin: string, url: string, init: RequestInit): Promise<Response> {
  if (new URL(url).origin !== origin)
    throw new GitHubFault("GitHub pointed to another host. Check ROVE_GITHUB_API_URL.");
  const signals = [AbortSignal.timeout(TIMEOUT_MS), ...(init.signal ? [init.signal] : [])];
  const answer = await fetch(url, {
    ...init,
    redirect: "manual",
    signal: AbortSignal.any(signals),
  });
  const { status, headers } = answer;
  const bytes = await readAtMost(answer.body, MAX_REPLY_BYTES);
  if (!bytes) throw new GitHubFault(`GitHub's answer is over ${MAX_REPLY_BYTES / 2 ** 20} MB.`);
  const accept = `${new Headers(init.headers).get("accept")}`;
  const isDownload = accept === "application/octet-stream";
  const wantsJson = !isDownload && !accept.includes(".raw");
  if (status > 300 && status < 400 && !(isDownload && status === 302)) {
    throw new GitHubFault(
      "GitHub answered with a redirect. If the repository was renamed or moved, use its new name. If not, check ROVE_GITHUB_API_URL.",
      { githubStatus: status },
    );
  }
  if (
    status < 300 &&
    bytes.length > 0 &&
    wantsJson &&
    !/json/.test(`${headers.get("content-type")}`)
  )
    throw new GitHubFault(`${origin} does not answer as GitHub's API. Check ROVE_GITHUB_API_URL.`);
  const response = new Response(bytes.length > 0 ? bytes : null, { status, headers });
  return Object.defineProperty(response, "url", { value: url });
}

/** Sends each request once: Temporal alone retries. Pass whatever it throws to `faultOf`. */
export async function openGitHub(
  { settings }: Pick<Basics, "settings" | "ownPorts">,
  token?: string,
): Promise<GitHub> {
  if (token && /[^!-~]/.test(token))
    throw new GitHubFault("The GitHub token has a space or a stray character. Paste it again.");
  const { Octokit } = await import("octokit");
  const baseUrl = settings.ROVE_GITHUB_API_URL.replace(/\/+$/, "");
  const { origin } = new URL(baseUrl);
  const ignore = (): void => {};
  const log = { debug: ignore, info: ignore, warn: ignore, error: ignore };
  const github = new Octokit({
    ...{ baseUrl, log, auth: token || undefined, userAgent: "rove" },
    retry: { enabled: false },
    throttle: { enabled: false },
    request: { log, fetch: (url: string, init: RequestInit) => send(origin, url, init) },
  });
  github.hook.before("request", ({ headers }) => {
    headers["x-github-api-version"] = API_VERSION;
  });
  return github;
}

function rateLimit(waitMs: number, githubStatus: number | undefined, hint = ""): GitHubFault {
  const retryAfterMs = Math.min(Math.max(waitMs || 60_000, 1000), 3_600_000);
  const wait = plural(Math.ceil(retryAfterMs / 60_000), "minute");
  return new GitHubFault(`GitHub's rate limit is reached. Try again in ${wait}.${hint}`, {
    ...{ retryAfterMs, githubStatus },
    isPassing: true,
  });
}

function waitOf(headers: Record<string, unknown>): number | undefined {
  if (headers["retry-after"]) return Number(headers["retry-after"]) * 1000;
  if (headers["x-ratelimit-remaining"] !== "0") return undefined;
  return Number(headers["x-ratelimit-reset"]) * 1000 - Date.now();
}

/** GitHub's own words, with those of each validation error. */
function reasonIn(data: unknown): string {
  if (!isJsonObject(data)) return "";
  const said = [data, ...(Array.isArray(data.errors) ? data.errors : [])]
    .map((each) => (isJsonObject(each) ? each.message : each))
    .filter((each) => typeof each === "string");
  return excerpt(said.join(": "), 300).replace(/\.$/, "");
}

function faultOfRequest({ request, response, cause }: RequestError): GitHubFault {
  if (cause instanceof GitHubFault) return cause;
  const { host, pathname } = new URL(request.url);
  if (!response) {
    const code = cause instanceof Error && Reflect.get(Object(cause.cause), "code");
    const detail = typeof code === "string" ? ` (${code})` : "";
    return new GitHubFault(`Rove got no answer from ${host}${detail}.`, { isPassing: true });
  }
  const { status: githubStatus, headers, data } = response;
  const reason = reasonIn(data);
  const hasToken = Boolean(request.headers.authorization);
  const repo = /\/repos\/([^/]+\/[^/]+)/.exec(pathname)?.[1] ?? "the repository";
  const lasting = (message: string): GitHubFault => new GitHubFault(message, { githubStatus });
  const waitMs = waitOf(headers);
  const isLimited = waitMs !== undefined || /rate limit|too quickly/i.test(reason);
  if (githubStatus === 429 || (githubStatus === 403 && isLimited))
    return rateLimit(waitMs ?? 0, githubStatus, hasToken ? "" : " A token raises the limit.");
  if (githubStatus >= 500 || githubStatus === 408) {
    const message = `GitHub is having trouble (${githubStatus}). Try again shortly.`;
    return new GitHubFault(message, { githubStatus, isPassing: true });
  }
  if (githubStatus === 401 && hasToken)
    return lasting(
      `GitHub does not accept the token for ${repo}. It may have expired: save a new one.`,
    );
  if (githubStatus === 401) return lasting(`GitHub wants a token for ${repo}. Save one.`);
  if (githubStatus === 403) {
    const needed = headers["x-accepted-github-permissions"];
    const remedy = needed
      ? `Give the token the permission ${excerpt(`${needed}`, 100)}.`
      : "Check what the token may do.";
    return lasting(`GitHub refused access to ${repo}: ${reason || "no reason given"}. ${remedy}`);
  }
  if (githubStatus === 404) {
    const remedy = hasToken
      ? "that the token has access"
      : "save a token if it is private, under Settings → Plugins";
    return lasting(
      `GitHub cannot find ${repo}, or what Rove asked for in it. Check the name, and ${remedy}.`,
    );
  }
  if (githubStatus === 409 && /is empty/i.test(reason))
    return lasting(`${repo} is empty. Give it a first commit, such as a README.`);
  return lasting(
    `GitHub refused a request for ${repo} (${githubStatus}): ${reason || "no reason given"}.`,
  );
}

/** Says what went wrong with a request. An error that did not come from one is thrown again. */
export function faultOf(error: unknown): GitHubFault {
  if (error instanceof GitHubFault) return error;
  if (error instanceof Error && error.name === "HttpError")
    return faultOfRequest(error as RequestError);
  if (!(error instanceof Error && error.name === "GraphqlResponseError")) throw error;
  const errors: { type?: string; message: string }[] = Reflect.get(error, "errors");
  if (errors.some(({ type }) => type?.startsWith("RATE_LIMIT")))
    return rateLimit(waitOf(Reflect.get(error, "headers")) ?? 0, undefined);
  return new GitHubFault(`GitHub refused the request: ${reasonIn({ errors })}.`, {
    isPassing: errors.every(({ message }) => /^Something went wrong/.test(message)),
  });
}

/** The reply's data, or undefined for a 404. Any other failure is thrown as a `GitHubFault`. */
export async function unlessMissing<T>(request: Promise<{ data: T }>): Promise<T | undefined> {
  try {
    return (await request).data;
  } catch (error) {
    const fault = faultOf(error);
    if (fault.githubStatus === 404) return undefined;
    throw fault;
  }
}

/** The reply's data. A failure is thrown as a `GitHubFault`. */
export async function dataOf<T>(request: Promise<{ data: T }>): Promise<T> {
  try {
    return (await request).data;
  } catch (error) {
    throw faultOf(error);
  }
}
