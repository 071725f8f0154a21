import {
  type Logger,
  LogLevel,
  WebAPIHTTPError,
  WebAPIPlatformError,
  WebAPIRateLimitedError,
  WebAPIRequestError,
  WebClient,
  type WebClientOptions,
} from "@slack/web-api";
import type { Settings } from "../../../core/settings.ts";
import type { SlackSetup } from "../../../core/slack.ts";
import type { Db } from "../../../db/database.ts";
import { allowing } from "../../addresses.ts";
import { createGuardedFetch, surelyNotSent } from "../../guarded-fetch.ts";
import type { Basics } from "../../services.ts";
import { ChannelFault } from "../messenger.ts";

/** The libraries' own lines quote requests and replies. */
export const SILENT: Logger = {
  debug() {},
  info() {},
  warn() {},
  error() {},
  setLevel() {},
  setName() {},
  getLevel: () => LogLevel.ERROR,
};

/**
 * With its own retries on, the client would post again after a lost reply. Only the guarded fetch
 * can tell a request that never left from one that may have arrived.
 */
export function clientOptions(settings: Settings, signal?: AbortSignal): WebClientOptions {
  const slackApiUrl = settings.ROVE_SLACK_API_URL;
  const fetch = createGuardedFetch(allowing({ settings, ownPorts: [] }, new URL(slackApiUrl).host));
  return {
    slackApiUrl,
    fetch: (url, init) => fetch(url, { ...init, ...(signal && { signal }) } as RequestInit),
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    timeout: 10_000,
    logger: SILENT,
  };
}

export class SlackFault extends ChannelFault {
  /** Slack's own word for it, such as `channel_not_found`. */
  code = "";
}

/** An admin can mend these, and what waits is then sent. */
const TOKEN_FAULTS = /^(invalid_auth|not_authed|token_revoked|token_expired|account_inactive)$/;
const PASSING = /^(rate_?limited|service_unavailable|request_timeout|team_added_to_org)$/;
const DOUBTFUL = /^(internal_error|fatal_error|)$/;

const ADVICE: Record<string, string> = {
  not_in_channel: "Invite Rove to the channel.",
  channel_not_found: "Check the channel's ID, and invite Rove to it.",
  missing_scope: "Update the Slack app from Rove's manifest, and reinstall it.",
};

export function faultOf(error: unknown): SlackFault {
  if (error instanceof WebAPIRateLimitedError)
    return new SlackFault("passing", "Slack asked Rove to slow down.", error.retryAfter * 1000);
  if (error instanceof WebAPIPlatformError) {
    // A page that is not JSON comes back whole as the error.
    const [code = ""] = String(error.data.error).match(/^[a-z_]{1,60}$/) ?? [];
    const isPassing = TOKEN_FAULTS.test(code) || PASSING.test(code);
    const kind = isPassing ? "passing" : DOUBTFUL.test(code) ? "doubtful" : "lasting";
    const message = `Slack answered ${code || "with something unreadable"}. ${ADVICE[code] ?? ""}`;
    return Object.assign(new SlackFault(kind, message.trim()), { code });
  }
  if (error instanceof WebAPIHTTPError) {
    const kind = error.statusCode >= 500 ? "doubtful" : "passing";
    return new SlackFault(kind, `Slack answered with status ${error.statusCode}.`);
  }
  return error instanceof WebAPIRequestError && surelyNotSent(error.original)
    ? new SlackFault("passing", "Slack could not be reached.")
    : new SlackFault("doubtful", "Slack's answer did not come.");
}

/** Makes one request, and throws a `SlackFault` if it fails. */
export type Ask = <T>(request: (web: WebClient) => Promise<T>, signal?: AbortSignal) => Promise<T>;

export function askWith(settings: Settings, token: string | undefined): Ask {
  return (request, signal) =>
    request(new WebClient(token, clientOptions(settings, signal))).catch((error: unknown) =>
      Promise.reject(faultOf(error)),
    );
}

export type Slack = Omit<SlackSetup, "secrets"> & { db: Db; ask: Ask; roveUrl: string };

export function slackOf({ db, settings }: Basics, { secrets, ...setup }: SlackSetup): Slack {
  return { ...setup, db, ask: askWith(settings, secrets.botToken), roveUrl: settings.ROVE_URL };
}
