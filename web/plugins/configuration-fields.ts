import { z } from "zod";
import { canonicalJson } from "../../core/json.ts";
import { ConfigurationChange, type Review } from "../../core/plugins/installation.ts";
import { savedIn } from "../../core/plugins/review.ts";

// A field is named by the path of what it sets, such as `values.region`, so a problem finds its field.

type Typed = Record<string, string | undefined>;

function wordsOf(text = ""): string[] {
  return [...new Set(text.split(/[\s,]+/).filter(Boolean))];
}

function valuesOf({ settings }: Review, typed: Typed): [string, string | boolean][] {
  return settings.flatMap(({ key, type, value: saved, default: fallback }) => {
    const text = typed[`values.${key}`];
    const value = type === "boolean" ? text !== undefined : (text ?? "");
    // A default that was left alone stays a default, which a later version may change.
    const isUnset = saved === undefined && value === (fallback ?? "");
    return isUnset ? [] : [[key, value]];
  });
}

function secretsOf({ secrets }: Review, typed: Typed): [string, object][] {
  return secrets.flatMap(({ key, variable }): [string, object][] => {
    const source = typed[`source.${key}`];
    const text = typed[`secrets.${key}`]?.trim() ?? "";
    if (source === "remove") return [[key, { source }]];
    if (source === "environment") return text === variable ? [] : [[key, { source, name: text }]];
    return text ? [[key, { source, value: text }]] : [];
  });
}

function accessOf({ channel }: Review, typed: Typed): object | undefined {
  const tenant = typed["channelAccess.tenant"]?.trim();
  const users = wordsOf(typed["channelAccess.users"]);
  const admins = wordsOf(typed["channelAccess.admins"]);
  const destinations = wordsOf(typed["channelAccess.destinations"]);
  const isEmpty = !tenant && [...users, ...admins, ...destinations].length === 0;
  return isEmpty && !channel?.access ? undefined : { tenant, users, admins, destinations };
}

export function schemaFor(review: Review): z.ZodType<ConfigurationChange> {
  const { id, revision } = review.installation;
  return z.record(z.string(), z.string()).transform((typed, context) => {
    const { data, error } = ConfigurationChange.safeParse({
      ...{ id, revision, digest: review.version.digest },
      values: Object.fromEntries(valuesOf(review, typed)),
      secrets: Object.fromEntries(secretsOf(review, typed)),
      grants: review.permissions
        .map(({ capability }) => capability)
        .filter((capability) => `grants.${capability}` in typed),
      channelAccess: accessOf(review, typed),
    });
    for (const { path, message } of error?.issues ?? [])
      context.addIssue({ code: "custom", path: [path.slice(0, 2).join(".")], message });
    return data ?? z.NEVER;
  });
}

export function isChanged(review: Review, change: ConfigurationChange): boolean {
  const { values, grants, secrets, channelAccess = null } = change;
  const saved = { ...savedIn(review), secrets: {}, channelAccess: review.channel?.access ?? null };
  return canonicalJson(saved) !== canonicalJson({ values, grants, secrets, channelAccess });
}
