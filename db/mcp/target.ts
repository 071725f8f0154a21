import { basename } from "node:path";
import { unescape as unescapeUrl } from "node:querystring";
import { isDeepStrictEqual } from "node:util";
import { Refusal } from "../../core/errors.ts";
import { MASK } from "../../core/masking.ts";
import type { HttpTarget, McpSettings, McpTarget, StdioTarget } from "../../core/mcp.ts";
import { hideKeys, keysIn } from "./keys.ts";

export function wordsOf(target: McpTarget): string[] {
  return "url" in target ? [target.url] : [target.command, ...target.args];
}

export function secretsOf(target: McpTarget): string[] {
  const words = wordsOf(target);
  const secrets =
    "url" in target
      ? [target.token, target.clientSecret, ...keysIn(words)]
      : keysIn(words, target.env);
  return [...new Set(secrets)].filter(Boolean);
}

/** Parts of an address or a command line that may be unlabelled keys. No error repeats them. */
export function possibleKeysOf(target: McpTarget): string[] {
  return wordsOf(target)
    .flatMap((word) => word.replace(/^https?:\/\/[^/?]*/i, "").split(/[\s/?&=]/))
    .filter((part) => /^(?=.*\d)[\w%.~+-]{12,}$/.test(part))
    .flatMap((part) => [part, unescapeUrl(part)]);
}

/** The host or the program, which is all that anyone but an admin is told. */
export function placeOf(target: McpTarget): string {
  return "url" in target ? new URL(target.url).host : basename(target.command.split(/\s/)[0] ?? "");
}

/** Words that come back as they were shown stand for the saved ones. */
function restored(given: string[], saved: string[] | undefined, field: string): string[] {
  if (saved && isDeepStrictEqual(given, hideKeys(saved).shown)) return saved;
  if (given.some((word) => word.includes(MASK)))
    throw new Refusal(
      400,
      `${field}: Enter the key again in place of ${MASK}, as the rest has changed.`,
    );
  return given;
}

function httpTarget(settings: McpSettings, given: string, saved?: HttpTarget): HttpTarget {
  const [url = ""] = restored([given], saved && [saved.url], "url");
  const kept = url === saved?.url ? saved : undefined;
  const clientId = settings.clientId ?? kept?.clientId ?? "";
  const clientSecret =
    settings.clientSecret ?? (clientId === kept?.clientId ? kept.clientSecret : "");
  if (clientSecret && !clientId)
    throw new Refusal(400, "clientId: A client secret needs its client id.");
  const token = (settings.token ?? kept?.token ?? "").replace(/^Bearer +/i, "");
  return { url, token, clientId, clientSecret };
}

function stdioTarget(settings: McpSettings, given: string, saved?: StdioTarget): StdioTarget {
  const before = saved && wordsOf(saved);
  const argsBefore = hideKeys(before ?? []).shown.slice(1);
  const words = restored([given, ...(settings.args ?? argsBefore)], before, "args");
  const [command = "", ...args] = words;
  const kept = new Map(saved && isDeepStrictEqual(words, before) ? Object.entries(saved.env) : []);
  const plainEnv = settings.plainEnv ?? saved?.plainEnv ?? {};
  const env = (settings.env ? Object.entries(settings.env) : [...kept]).map(([name, entered]) => {
    const value = entered ?? kept.get(name);
    if (value === undefined)
      throw new Refusal(
        400,
        `env.${name}: Enter its value. A secret does not follow a changed command.`,
      );
    if (Object.hasOwn(plainEnv, name))
      throw new Refusal(400, `env.${name}: It is also among the variables that are not secret.`);
    return [name, value];
  });
  return { command, args, env: Object.fromEntries(env), plainEnv };
}

/** What `settings` make of a saved target, or of none. */
export function targetFrom(settings: McpSettings, saved?: McpTarget): McpTarget {
  const http = saved && "url" in saved ? saved : undefined;
  const stdio = saved && "command" in saved ? saved : undefined;
  const shown = hideKeys(saved ? wordsOf(saved) : []).shown[0];
  const url = settings.url ?? (http && !settings.command ? shown : undefined);
  const command = settings.command ?? (stdio && !settings.url ? shown : undefined);
  const { token, clientId, clientSecret, args, env, plainEnv } = settings;
  if (url && !command) {
    if (Object.keys({ ...args, ...env, ...plainEnv }).length > 0)
      throw new Refusal(400, "Arguments and variables go with a command, not with a url.");
    return httpTarget(settings, url, http);
  }
  if (!command || url) throw new Refusal(400, "Give either a url or a command.");
  if (token || clientId || clientSecret)
    throw new Refusal(
      400,
      "A token or an OAuth client goes with a url. Give a command its secrets in env.",
    );
  return stdioTarget(settings, command, stdio);
}
